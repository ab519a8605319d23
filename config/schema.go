package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema returns a JSON Schema of the file, for editors. It describes the plain
// spelling of each value; Parse takes more, such as "High" and "yes".
func Schema() ([]byte, error) {
	schema, err := structSchema(reflect.ValueOf(Default()))
	if err != nil {
		return nil, err
	}
	schema.Schema = "https://json-schema.org/draft/2020-12/schema"
	schema.Title = filePaths[0]
	schema.PatternProperties = map[string]*jsonschema.Schema{"^x-": {Description: "Ignored: a place for YAML anchors."}}
	out, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("writing the schema: %w", err)
	}
	return append(out, '\n'), nil
}

// structSchema describes the type of defaults, whose values it records.
func structSchema(defaults reflect.Value) (*jsonschema.Schema, error) {
	schema := &jsonschema.Schema{
		Types:                []string{"object", "null"},
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, f := range fieldsOf(defaults.Type()) {
		value := defaults.Field(f.index)
		property, err := valueSchema(value, f)
		if err != nil {
			return nil, err
		}
		property.Description = f.doc
		if property.Default, err = defaultOf(value); err != nil {
			return nil, fmt.Errorf("writing the default of %s: %w", f.key, err)
		}
		schema.Properties[f.key] = property
		schema.PropertyOrder = append(schema.PropertyOrder, f.key)
		if f.is(required) {
			schema.Required = append(schema.Required, f.key)
		}
		if f.is(short) {
			schema.Types = append(schema.Types, "string")
		}
	}
	return schema, nil
}

func defaultOf(value reflect.Value) (json.RawMessage, error) {
	switch {
	case value.Kind() == reflect.Struct || value.IsZero() && value.Kind() != reflect.Bool:
		return nil, nil
	case value.Type() == durationType:
		return json.Marshal(formatDuration(time.Duration(value.Int())))
	}
	return json.Marshal(value.Interface())
}

func valueSchema(value reflect.Value, f field) (*jsonschema.Schema, error) {
	switch value.Kind() {
	case reflect.Struct:
		return structSchema(value)
	case reflect.Pointer:
		return valueSchema(reflect.Zero(value.Type().Elem()), f)
	case reflect.Map:
		entry, err := valueSchema(reflect.Zero(value.Type().Elem()), field{traits: []string{verbatim}})
		names := &jsonschema.Schema{Pattern: namePattern(value.Type()).String()}
		return &jsonschema.Schema{Types: []string{"object", "null"}, PropertyNames: names, AdditionalProperties: entry}, err
	case reflect.Slice:
		one, err := valueSchema(reflect.Zero(value.Type().Elem()), f)
		if err != nil {
			return nil, err
		}
		forms := []*jsonschema.Schema{{Types: []string{"array", "null"}, Items: one}, one.CloneSchemas()}
		if f.is(detected) {
			forms = append(forms, &jsonschema.Schema{Type: "boolean"})
		}
		return &jsonschema.Schema{AnyOf: forms}, nil
	}
	return scalarSchema(value, f), nil
}

func scalarSchema(value reflect.Value, f field) *jsonschema.Schema {
	switch {
	case value.Type() == durationType:
		return &jsonschema.Schema{Type: "string", Pattern: `^(\d+(\.\d+)?(ms|s|m|h|d))+$`}
	case value.Kind() == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case value.CanInt():
		return &jsonschema.Schema{Type: "integer", Minimum: f.min, Maximum: f.max}
	case value.CanFloat():
		return &jsonschema.Schema{Type: "number", Minimum: f.min, Maximum: f.max}
	case f.is(verbatim):
		return &jsonschema.Schema{Types: []string{"string", "number", "boolean", "null"}}
	}
	schema := &jsonschema.Schema{Type: "string"}
	for _, choice := range f.enum {
		schema.Enum = append(schema.Enum, choice)
	}
	return schema
}

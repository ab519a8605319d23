package config

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// field describes one key of the file. The parser, Explain and Schema all read
// it from the tags of File's types, so they cannot disagree:
//
//	key       its name in the file
//	doc       its description
//	enum      its values, or those of a list's items
//	min, max  bounds on a number; min is 0 unless given
//	is        any of the traits below
type field struct {
	key, doc string
	index    int
	typ      reflect.Type
	enum     []string
	min, max *float64
	traits   []string
}

const (
	required = "required" // may not be left out or empty
	short    = "short"    // a bare string, in place of the mapping, sets this key
	detected = "detected" // a list that is nil to detect, and empty for off
	merged   = "merged"   // a list whose lone item is overridden key by key
	folder   = "folder"   // a folder inside the repository
	glob     = "glob"     // one pattern inside the repository
	login    = "login"    // a GitHub login
	pattern  = "pattern"  // an item of Globs
	verbatim = "verbatim" // a variable's value, which keeps its spaces
)

var (
	durationType = reflect.TypeFor[time.Duration]()
	globsType    = reflect.TypeFor[Globs]()
)

func (f field) is(trait string) bool { return slices.Contains(f.traits, trait) }

func fieldsOf(t reflect.Type) []field {
	fields := make([]field, t.NumField())
	for i := range fields {
		tag := t.Field(i).Tag
		list := func(name string) []string {
			return strings.FieldsFunc(tag.Get(name), func(r rune) bool { return r == ',' })
		}
		low, _ := parseNumber(tag.Get("min"))
		fields[i] = field{
			key: tag.Get("key"), doc: tag.Get("doc"), index: i, typ: t.Field(i).Type,
			enum: list("enum"), traits: list("is"), min: &low,
		}
		if high, ok := parseNumber(tag.Get("max")); ok {
			fields[i].max = &high
		}
	}
	return fields
}

// keysOf lists the dotted name of every key in t, with <name> for a map's keys.
func keysOf(t reflect.Type, path string) []string {
	switch t.Kind() {
	case reflect.Slice:
		return keysOf(t.Elem(), path)
	case reflect.Map:
		return keysOf(t.Elem(), join(path, "<name>"))
	case reflect.Struct:
		var keys []string
		for _, f := range fieldsOf(t) {
			keys = append(append(keys, join(path, f.key)), keysOf(f.typ, join(path, f.key))...)
		}
		return keys
	}
	return nil
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

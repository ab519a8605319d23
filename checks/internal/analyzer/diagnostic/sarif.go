package diagnostic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

type sarifText struct{ Text, ID string }

type sarifArtifact struct {
	URI, URIBaseID string
	Index          *int
}

type sarifRule struct {
	ID                   string
	ShortDescription     sarifText
	MessageStrings       map[string]sarifText
	DefaultConfiguration struct{ Level string }
	Properties           struct{ Tags []string }
}

type sarifResult struct {
	RuleID, Level, Kind, BaselineState string
	RuleIndex                          *int
	Message                            struct {
		sarifText
		Arguments []string
	}
	Locations []struct {
		PhysicalLocation struct {
			ArtifactLocation sarifArtifact
			Region           struct{ StartLine, EndLine int }
		}
	}
	Suppressions []struct{ Status string }
	Fixes        []struct{ Description sarifText }
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string
			Rules []sarifRule
		}
	}
	Invocations []struct {
		ExecutionSuccessful        *bool
		ToolExecutionNotifications []struct{ Message sarifText }
	}
	OriginalURIBaseIDs map[string]sarifArtifact
	Artifacts          []struct{ Location sarifArtifact }
	Results            []sarifResult
}

// readSARIF reads SARIF 2.1.0.
func readSARIF(document []byte) ([]Diagnostic, error) {
	var log struct{ Runs []sarifRun }
	if err := json.Unmarshal(document, &log); err != nil {
		return nil, err
	}
	var found []Diagnostic
	for _, run := range log.Runs {
		if err := run.failure(); err != nil {
			return nil, err
		}
		for _, result := range run.Results {
			if result.stands() {
				found = append(found, run.diagnostic(result))
			}
		}
	}
	return found, nil
}

func (run sarifRun) failure() error {
	for _, invocation := range run.Invocations {
		if succeeded := invocation.ExecutionSuccessful; succeeded != nil && !*succeeded {
			var reasons []string
			for _, notification := range invocation.ToolExecutionNotifications {
				reasons = append(reasons, notification.Message.Text)
			}
			return fmt.Errorf("its report says that it failed: %s", cmp.Or(strings.Join(reasons, "; "), "no reason is given"))
		}
	}
	return nil
}

func (r sarifResult) stands() bool {
	suppressed := slices.ContainsFunc(r.Suppressions, func(s struct{ Status string }) bool { return s.Status == "" || s.Status == "accepted" })
	return !suppressed && r.BaselineState != "absent" && r.Kind != "pass" && r.Kind != "notApplicable"
}

func (run sarifRun) diagnostic(r sarifResult) Diagnostic {
	var rule sarifRule
	rules := run.Tool.Driver.Rules
	if inRange(r.RuleIndex, len(rules)) {
		rule = rules[*r.RuleIndex]
	} else if i := slices.IndexFunc(rules, func(rule sarifRule) bool { return rule.ID == r.RuleID }); i >= 0 {
		rule = rules[i]
	}
	d := Diagnostic{
		Tool: strings.ToLower(run.Tool.Driver.Name), Rule: cmp.Or(r.RuleID, rule.ID),
		Message: cmp.Or(r.Message.Text, rule.MessageStrings[r.Message.ID].Text, rule.ShortDescription.Text),
		Level:   levelOf(cmp.Or(r.Level, rule.DefaultConfiguration.Level, "warning")),
		Style:   slices.ContainsFunc(rule.Properties.Tags, func(tag string) bool { return strings.EqualFold(tag, "style") }),
	}
	if r.Kind != "" && r.Kind != "fail" {
		d.Level = Note
	}
	var placeholders []string
	for i, argument := range r.Message.Arguments {
		placeholders = append(placeholders, fmt.Sprintf("{%d}", i), argument)
	}
	d.Message = strings.NewReplacer(placeholders...).Replace(d.Message)
	if len(r.Fixes) > 0 {
		d.Advice = r.Fixes[0].Description.Text
	}
	if len(r.Locations) > 0 {
		place := r.Locations[0].PhysicalLocation
		d.File, d.Line, d.EndLine = run.file(place.ArtifactLocation), place.Region.StartLine, place.Region.EndLine
	}
	return d
}

func (run sarifRun) file(artifact sarifArtifact) string {
	if artifact.URI == "" && inRange(artifact.Index, len(run.Artifacts)) {
		artifact = run.Artifacts[*artifact.Index].Location
	}
	uri := artifact.URI
	if !strings.HasPrefix(uri, "file:") && !strings.HasPrefix(uri, "/") {
		uri = run.OriginalURIBaseIDs[artifact.URIBaseID].URI + uri
	}
	uri = strings.TrimPrefix(strings.TrimPrefix(uri, "file://"), "file:")
	if file, err := url.PathUnescape(uri); err == nil {
		return file
	}
	return uri
}

func inRange(index *int, length int) bool { return index != nil && *index >= 0 && *index < length }

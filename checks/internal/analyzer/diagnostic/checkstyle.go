package diagnostic

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

// readCheckstyle reads the XML document at the start of output, and returns its size, or 0 if it is broken.
func readCheckstyle(output string) ([]Diagnostic, int, error) {
	var report struct {
		XMLName xml.Name `xml:"checkstyle"`
		Files   []struct {
			Name   string `xml:"name,attr"`
			Errors []struct {
				Line     int    `xml:"line,attr"`
				Severity string `xml:"severity,attr"`
				Message  string `xml:"message,attr"`
				Source   string `xml:"source,attr"`
			} `xml:"error"`
			Exception string `xml:"exception"`
		} `xml:"file"`
	}
	decoder := xml.NewDecoder(strings.NewReader(output))
	// Whatever encoding it declares, it has been decoded.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if err := decoder.Decode(&report); err != nil {
		return nil, 0, fmt.Errorf("its XML output is not a whole checkstyle report: %w", err)
	}
	var found []Diagnostic
	for _, file := range report.Files {
		if file.Exception != "" {
			return nil, 0, fmt.Errorf("its report says that it failed on %s: %s", file.Name, strings.TrimSpace(file.Exception))
		}
		for _, e := range file.Errors {
			if e.Severity != "ignore" {
				rule := strings.TrimPrefix(e.Source, "eslint.rules.")
				found = append(found, Diagnostic{File: file.Name, Line: e.Line, Level: levelOf(e.Severity), Rule: rule, Message: e.Message})
			}
		}
	}
	return found, int(decoder.InputOffset()), nil
}

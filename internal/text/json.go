package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
)

// WriteJSON writes a value indented. It also escapes the control characters that
// encoding/json lets through, since the output may go to a terminal. The values stay the same.
func WriteJSON(w io.Writer, value any) error {
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("writing JSON: %w", err)
	}
	safe.Grow(encoded.Len())
	for _, r := range encoded.String() {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}

package guard

import "regexp"

var suppressingComment = regexp.MustCompile(`^\W*(nolint|noqa|type: *ignore|eslint-disable|ts-ignore|ts-nocheck)`)

func (d *diff) suppressions() []sign {
	return d.introduced(func(v *version) []sign {
		var signs []sign
		for _, comment := range v.Comments {
			if m := suppressingComment.FindStringSubmatch(comment.Text); m != nil {
				signs = append(signs, v.sign(checkSuppressed, comment.Line, m[1], "The change silences a check with "+m[1]+"."))
			}
		}
		return signs
	})
}

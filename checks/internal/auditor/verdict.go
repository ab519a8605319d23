package auditor

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"doubt/checks/internal/claims"
	"doubt/internal/record"
	"doubt/internal/text"
)

const (
	// maxExtraClaims bounds the claims that auditors may lift from a description's prose.
	maxExtraClaims = 10
	// paraphrase is the similarity at which a model's wording stands for a claim.
	paraphrase = 0.5
)

var claimNumber = regexp.MustCompile(`(?i)^(?:claim|c)?\s*#?(\d{1,3})(?:[.):]?$|[.):]\s)`)

// identify returns the claim that a model means by its number or in its own
// words, or "". A model can't put a claim in the author's mouth.
func identify(set claims.Set, written string) string {
	written = text.Line(written, maxIssueBytes)
	if m := claimNumber.FindStringSubmatch(written); m != nil {
		if n, _ := strconv.Atoi(m[1]); n >= 1 && n <= len(set.Claims) {
			return set.Claims[n-1]
		}
	}
	if i := slices.IndexFunc(set.Claims, func(claim string) bool { return fold(claim) == fold(written) }); i >= 0 {
		return set.Claims[i]
	}
	best, score := identifyExactly(set, written), paraphrase
	if best != "" && !slices.ContainsFunc(set.Claims, func(claim string) bool { return strings.Contains(fold(claim), fold(written)) }) {
		return best // a promise of its own, however like a listed one
	}
	for _, claim := range set.Claims {
		if s := similarity(claim, written); s >= score {
			best, score = claim, s
		}
	}
	return best
}

// identifyExactly returns claim if the author makes it: in the set or, where
// the claims were only inferred, word for word in the description.
func identifyExactly(set claims.Set, claim string) string {
	inProse := !set.Declared && len(terms(claim)) > 1 && strings.Contains(fold(set.Description()), fold(claim))
	if inProse || slices.Contains(set.Claims, claim) {
		return claim
	}
	return ""
}

func fold(s string) string { return strings.ToLower(strings.TrimRight(squeeze(s), ".")) }

func unverified(set claims.Set) []record.Claim {
	var all []record.Claim
	for _, claim := range set.Claims {
		all = append(all, record.Claim{Text: claim, Verdict: record.Unverified})
	}
	return all
}

func (l *ledger) isNewClaim(claim string) bool {
	return !slices.ContainsFunc(l.req.past().Claims, func(c record.Claim) bool { return c.Text == claim })
}

// verdicts rules on every claim. One is contradicted for as long as a finding
// about it stands, and validated for as long as its quote is in the source.
func (l *ledger) verdicts(findings []record.Finding, heard testimony) []record.Claim {
	raised := slices.Collect(maps.Keys(heard.validated))
	for _, f := range findings {
		raised = append(raised, f.Claim)
	}
	for _, c := range l.req.past().Claims {
		raised = append(raised, c.Text)
	}
	all := unverified(l.req.Claims)
	for _, claim := range slices.Compact(slices.Sorted(slices.Values(raised))) {
		isExtra := !slices.Contains(l.req.Claims.Claims, claim) && identifyExactly(l.req.Claims, claim) != ""
		if isExtra && len(all) < len(l.req.Claims.Claims)+maxExtraClaims {
			all = append(all, record.Claim{Text: claim})
		}
	}
	for i, c := range all {
		all[i] = l.verdict(c.Text, findings, heard)
	}
	return all
}

func (l *ledger) verdict(claim string, findings []record.Finding, heard testimony) record.Claim {
	ruling := func(verdict record.Verdict, s sighting) record.Claim {
		return record.Claim{Text: claim, Verdict: verdict, File: s.File, Line: s.Line, Quote: s.quote}
	}
	disputed := false
	for _, f := range findings {
		if f.Claim == claim && f.Standing() {
			return ruling(record.Contradicted, sighting{f.AllPlaces()[0], f.Quote, f.Removed})
		}
		disputed = disputed || f.Claim == claim && f.State == record.Open && f.Evidence != record.Refuted
	}
	if disputed || slices.ContainsFunc(heard.findings, func(f record.Finding) bool { return f.Claim == claim }) {
		return ruling(record.Unverified, sighting{})
	}
	if seen := heard.validated[claim]; seen != nil {
		return ruling(record.Validated, *seen)
	}
	for _, c := range l.req.past().Claims {
		if c.Text != claim || c.Verdict != record.Validated || c.Quote == "" {
			continue
		}
		if seen, intact := l.traceClaim(c); intact {
			return ruling(record.Validated, seen)
		}
	}
	return ruling(record.Unverified, sighting{})
}

// traceClaim follows a claim's quote. In a file that the push left alone it holds, even if it is of removed code.
func (l *ledger) traceClaim(c record.Claim) (sighting, bool) {
	old := sighting{Place: record.Place{File: c.File, Line: c.Line}, quote: c.Quote}
	if l.push != nil && l.push.byOld[c.File].Path == "" && l.push.byNew[c.File].Path == "" {
		return old, true
	}
	return l.code.trace(old, l.push)
}

package auditor

import (
	"cmp"
	"fmt"
	"slices"

	"doubt/internal/record"
)

// testimony is all that the auditors said, checked and merged.
type testimony struct {
	findings, refuted []record.Finding
	// validated has a sighting for each claim that got a true quote, and nil for one that was only named.
	validated map[string]*sighting
	// stands and cured are the answers on open findings, by id. A sighting in stands may be empty.
	stands map[string]sighting
	cured  map[string][]sighting
	// asked are the open findings that an auditor was shown, and complete says that nothing went unread.
	asked    map[string]bool
	complete bool
	caveats  []string
}

// motion is one problem, with everyone who raised it.
type motion struct {
	record.Finding
	// votes has the severity that each seat gave it.
	votes map[int]record.Severity
	// readers is how many auditors read the part that it came from, and so could have raised it.
	readers int
}

func (p Panel) weigh(h hearing, w witness) testimony {
	t := testimony{
		validated: map[string]*sighting{}, stands: map[string]sighting{}, cured: map[string][]sighting{},
		asked: map[string]bool{}, complete: h.err() == nil,
	}
	var motions []motion
	for _, s := range h.seats {
		for _, a := range s.answers {
			var found []record.Finding
			for _, f := range w.findings(a) {
				if f.Evidence != record.Refuted {
					found = append(found, f)
				} else if !slices.ContainsFunc(t.refuted, func(other record.Finding) bool { return repeats(f, other) }) {
					t.refuted = append(t.refuted, f)
				}
			}
			motions = second(motions, found, s.number, h.readers(a.paths...))
			t.take(a, w)
		}
	}
	for _, m := range motions {
		t.findings = append(t.findings, m.decide(p.quorum()))
	}
	return t
}

// second adds one report to the motions. Findings of the same report are never
// merged: their auditor saw them side by side, and told them apart.
func second(motions []motion, found []record.Finding, seat, readers int) []motion {
	pairs := pair(len(found), len(motions), func(i, j int) float64 { return likeness(found[i], motions[j].Finding) })
	for i, f := range found {
		j, known := pairs[i]
		if !known {
			motions = append(motions, motion{f, map[int]record.Severity{seat: f.Severity}, readers})
			continue
		}
		m := &motions[j]
		if !m.votes[seat].AtLeast(f.Severity) {
			m.votes[seat] = f.Severity
		}
		if m.Category == record.CategoryClaim || isCheat(f) {
			m.Finding, f = f, m.Finding // the more particular account leads
		}
		m.Judgment = m.Judgment || f.Judgment
		m.Fix, m.Claim, m.Reason = cmp.Or(m.Fix, f.Fix), cmp.Or(m.Claim, f.Claim), cmp.Or(m.Reason, f.Reason)
		addPlace(&m.Finding, f.AllPlaces()[0], tightLines)
		for _, place := range f.Places {
			addPlace(&m.Finding, place, 0)
		}
	}
	return motions
}

// decide counts the votes. The severity is the highest that at least half of the voters gave.
func (m motion) decide(quorum int) record.Finding {
	f := m.Finding
	f.Votes = len(m.votes)
	for _, floor := range []record.Severity{record.Low, record.Medium, record.High} {
		count := 0
		for _, severity := range m.votes {
			if severity.AtLeast(floor) {
				count++
			}
		}
		if 2*count >= f.Votes {
			f.Severity = floor
		}
	}
	if f.Votes >= max(2, quorum) {
		f.Evidence = record.Agreed
	}
	f.BelowQuorum = f.Votes < quorum && m.readers >= quorum
	return f
}

// take notes an answer's word on claims and open findings.
func (t *testimony) take(a answer, w witness) {
	for _, id := range a.asked {
		t.asked[id] = true
	}
	for _, v := range bounded(a.Validated) {
		if claim := identify(w.claims, v.Claim); claim != "" && t.validated[claim] == nil {
			t.validated[claim] = nil
			if seen, ok := w.see(v.citation, a.paths); ok {
				t.validated[claim] = &seen
			}
		}
	}
	for _, r := range bounded(a.Rechecked) {
		seen, ok := w.see(r.citation, a.paths)
		id := squeeze(r.ID)
		switch {
		case !r.saysFixed():
			t.stands[id] = cmp.Or(t.stands[id], seen)
		case ok:
			t.cured[id] = append(t.cured[id], seen)
		}
	}
	if longest := max(len(a.High), len(a.Medium), len(a.Low)); longest > maxEntries {
		t.caveats = append(t.caveats, fmt.Sprintf("An auditor reported %d findings of one severity; only the first %d were kept.", longest, maxEntries))
	}
}

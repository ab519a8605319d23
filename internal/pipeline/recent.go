package pipeline

import (
	"sync"

	"doubt/checks"
)

// recentResults keeps what the last few audits measured, for the loop that may follow each.
type recentResults struct {
	mu      sync.Mutex
	entries [8]struct {
		run     string
		results *checks.Results
	}
	next int
}

func (r *recentResults) put(run string, results *checks.Results) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries[r.next].run, r.entries[r.next].results = run, results
	r.next = (r.next + 1) % len(r.entries)
}

// take returns an audit's results at most once, or nil.
func (r *recentResults) take(run string) *checks.Results {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.entries {
		if entry := &r.entries[i]; entry.run == run {
			results := entry.results
			entry.results = nil
			return results
		}
	}
	return nil
}

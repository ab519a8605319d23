package queue

import (
	"maps"
	"sync"

	"github.com/riverqueue/river/rivertype"
)

// hand holds the jobs that this process is doing.
type hand struct {
	mu   sync.Mutex
	jobs map[int64]*rivertype.JobRow
}

// take holds a job until done is called.
func (h *hand) take(job *rivertype.JobRow) (done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.jobs == nil {
		h.jobs = map[int64]*rivertype.JobRow{}
	}
	h.jobs[job.ID] = job
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.jobs[job.ID] == job { // a later try may have taken its place
			delete(h.jobs, job.ID)
		}
	}
}

// all returns the jobs by id.
func (h *hand) all() map[int64]*rivertype.JobRow {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.jobs)
}

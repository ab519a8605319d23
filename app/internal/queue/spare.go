package queue

import (
	"context"

	"github.com/riverqueue/river/rivertype"
)

// runLanes are those whose jobs can hold a worker for hours. Each has one spare
// worker in every process, so that no installation can keep the others waiting.
var runLanes = []Lane{Audits, Loops}

// spare names the queue of the lane's spare worker. A job is there only until it starts.
func (l Lane) spare() string { return string(l) + "-spare" }

// lendSpares gives a full lane's spare worker to an installation that has nothing running in the lane.
// A process that dies as it does so leaves a job waiting for a spare, so one with room in the lane takes that back.
func (q *Queue) lendSpares(ctx context.Context) error {
	busy := map[string]int{}
	for _, job := range q.inHand.all() {
		busy[job.Queue]++
	}
	for _, lane := range runLanes {
		var err error
		switch full, lent := busy[string(lane)] >= q.options.Workers, busy[lane.spare()] > 0; {
		case full && !lent:
			err = q.options.Store.MoveCrowdedOut(ctx, string(lane), lane.spare())
		case lent && !full:
			err = q.options.Store.MoveWaiting(ctx, lane.spare(), string(lane))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rejoin returns a job that a spare worker has started to its lane, where any worker can repeat it.
func (q *Queue) rejoin(ctx context.Context, job *rivertype.JobRow) error {
	for _, lane := range runLanes {
		if job.Queue == lane.spare() {
			return q.options.Store.MoveJob(ctx, job.ID, string(lane))
		}
	}
	return nil
}

package worker

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"doubt/app/internal/hub"
)

// unlessShared returns the check for a head that is skipped. A check belongs to a
// commit, so "skipped" would also pass any other open pull request with that head.
func (r *runner) unlessShared(ctx context.Context, skipped hub.Result) (*hub.Result, error) {
	checks, err := r.repo.Checks(ctx, r.work.Head)
	if err != nil {
		return nil, err
	}
	seen := map[int]bool{r.number: true}
	for _, check := range checks {
		label, _, _ := strings.Cut(check.ExternalID, "/")
		number, unlabelled := strconv.Atoi(label)
		if unlabelled != nil || seen[number] {
			continue
		}
		seen[number] = true
		other, err := r.peek(ctx, r.pullOrigin(number))
		if err != nil {
			return nil, err
		}
		if other.Checked.Head == r.work.Head && r.job.Config.Audit.Branches.MatchBranch(other.Checked.Base) && !check.Conclusion.Passes() {
			return new(notice(hub.ActionRequired, fmt.Sprintf("Not skipped: #%d has the same commit, and has not passed", number),
				"The two share this check. Once that one has passed, comment `/doubt audit` on it.")), nil
		}
	}
	return &skipped, nil
}

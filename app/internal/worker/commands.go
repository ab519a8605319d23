package worker

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"doubt/internal/pipeline"
	"doubt/internal/record"
)

func (r *request) work(s step) work {
	return work{Key: r.event.Key, Step: s, Head: r.pull.Head, Asked: &r.at}
}

func (r *request) audit(ctx context.Context) error {
	trust, err := r.trust(ctx, r.pull, r.Approved)
	if err != nil {
		return err
	}
	switch comment := r.event.Comment; {
	case trust >= pipeline.Approved:
	case comment != nil && !r.HeadSeen.Before(comment.Written):
		// Both times are whole seconds, so the same second counts as too late.
		return r.answer(ctx, "Nothing was approved: Doubt first saw "+r.Head.Short()+" no earlier than that comment. Read that commit, then comment `/doubt audit` again.")
	case comment != nil, r.event.Check.Button != "": // GitHub's own re-run approves nothing
		r.Approved = r.Head
	}
	w := r.work(stepAudit)
	w.Full = r.Full
	return r.startAudit(ctx, r.pull, w)
}

const alreadyLooping = "A loop is already running. Wait for it, or stop it with `/doubt cancel`."

// loop starts a fix or a validation loop, after an audit if the head has none.
func (r *request) loop(ctx context.Context, kind step) error {
	trust, err := r.trust(ctx, r.pull, r.Approved)
	switch {
	case err != nil:
		return err
	case trust < pipeline.Approved:
		return r.answer(ctx, "This commit is from an outsider's fork. Approve it first, with `/doubt audit`.")
	case r.looping():
		return r.answer(ctx, alreadyLooping)
	}
	for _, id := range r.IDs {
		if _, _, found, err := r.finding(ctx, id); !found {
			return err
		}
	}
	w := r.work(kind)
	w.IDs, w.Severity, w.AllowTestEdits, w.Mode, w.Goal = r.IDs, r.Severity, r.AllowTestEdits, r.Mode, r.Goal
	switch {
	case r.Work != nil && r.Work.Asked != nil:
		r.Work.Then = &w
		return nil
	case r.Work != nil || !r.auditedNow() || r.Audit.Waiting:
		// An automatic audit is replaced, since it may turn out to be skipped.
		first := r.work(stepAudit)
		w.Key, first.Then = w.Key+"-fix", &w
		return r.startAudit(ctx, r.pull, first)
	}
	if err := r.begin(ctx, w); err != nil {
		return err
	}
	return r.show(ctx)
}

func (r *request) apply(ctx context.Context) error {
	switch {
	case r.pull.Fork:
		return r.answer(ctx, "Doubt does not push to a fork. Commit the suggestions, or apply the patch.")
	case r.Proved == nil || r.Proved.Applied:
		return r.answer(ctx, "There is no proved fix to apply. Doubt never puts a draft on your branch.")
	case r.Proved.Refused != "":
		return r.answer(ctx, "GitHub refused the push of this fix. Commit the suggestions, merge the follow-up, or apply the patch.")
	case r.looping():
		return r.answer(ctx, alreadyLooping)
	case r.Work != nil:
		r.Work.Then = new(r.work(stepApply))
		return nil
	}
	return r.begin(ctx, r.work(stepApply))
}

// finding looks an id up in the last audit, and answers by itself if it is not there.
func (r *request) finding(ctx context.Context, id string) (run record.Run, f record.Finding, found bool, err error) {
	if r.Audit != nil {
		if run, _, err = r.shown(ctx); err != nil {
			return run, f, false, err
		}
	}
	all := run.Findings
	if run.Loop != nil {
		all = slices.Concat(all, run.Loop.Remaining)
	}
	if i := slices.IndexFunc(all, func(f record.Finding) bool { return f.ID == id }); i >= 0 {
		return run, all[i], true, nil
	}
	return run, f, false, r.answer(ctx, "The last audit has no finding `"+id+"`.")
}

func (r *request) dismiss(ctx context.Context) error {
	_, f, found, err := r.finding(ctx, r.IDs[0])
	if !found {
		return err
	}
	if r.Dismissed == nil {
		r.Dismissed = map[string]string{}
	}
	r.Dismissed[f.ID] = fmt.Sprintf("%s (%s)", cmp.Or(r.Reason, "no reason was given"), r.event.Sender.Login)
	if err := r.recordDismissal(ctx, f.ID); err != nil {
		return err
	}
	if err := r.save(ctx); err != nil {
		return err
	}
	// An audit under way applies the dismissal itself. Annotations can't be removed, so the result is a new check.
	if r.auditedNow() && (r.Work == nil || r.looping()) {
		run, err := r.Store.Run(ctx, r.Audit.Run)
		if err == nil {
			r.Audit.Check, err = r.post(ctx, r.event.Key, r.Head, r.result(run))
		}
		if err != nil {
			return err
		}
	}
	return r.show(ctx)
}

func (r *request) cancel(ctx context.Context) error {
	if r.Work == nil {
		return r.answer(ctx, "Nothing is running.")
	}
	login := r.event.Sender.Login
	r.remember(r.event.Key)
	if r.Work.Partial != "" {
		r.Work.CancelledBy = login
		return nil
	}
	if r.looping() {
		r.Note = "The loop was cancelled by " + login + ", with nothing to deliver."
	}
	if err := r.stop(ctx, "Cancelled by "+login); err != nil {
		return err
	}
	return r.show(ctx)
}

// toggle pauses or resumes. A head that the pause left out is audited on resuming.
func (r *request) toggle(ctx context.Context, pause bool) error {
	if comment := r.event.Comment; comment != nil {
		if comment.Written.Before(r.Toggled) {
			return nil // a later one has overtaken it
		}
		r.Toggled = comment.Written
	}
	r.Paused = pause
	if err := r.save(ctx); err != nil {
		return err
	}
	if pause {
		return r.answer(ctx, "Automatic runs are off for this pull request, until `/doubt resume`.")
	}
	if err := r.answer(ctx, "Automatic runs are on."); err != nil || r.Work != nil || r.auditedNow() {
		return err
	}
	return r.startAudit(ctx, r.pull, work{Key: r.event.Key})
}

package hub

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"

	"doubt/app/internal/event"
)

// Missed is a webhook that no delivery has brought in.
type Missed struct {
	ID   int64
	GUID string
}

// Missed returns the webhooks that could ask for work and have only failed
// deliveries since the given time, oldest first.
func (a *App) Missed(ctx context.Context, since time.Time) ([]Missed, error) {
	var missed []Missed
	seen, arrived := map[string]bool{}, map[string]bool{}
	for options := (&github.ListCursorOptions{PerPage: 100}); ; {
		page, response, err := a.api.Apps.ListHookDeliveries(ctx, options)
		if err != nil {
			return nil, failed("list webhook deliveries", err)
		}
		options.Cursor = response.Cursor
		for _, d := range page {
			switch guid, code := d.GetGUID(), d.GetStatusCode(); {
			case d.GetDeliveredAt().Before(since):
				options.Cursor = ""
			case d.GetStatus() == "OK", code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge:
				arrived[guid] = true // or it would be refused again
			case !seen[guid] && slices.Contains(event.Names, d.GetEvent()):
				seen[guid] = true
				missed = append(missed, Missed{ID: d.GetID(), GUID: guid})
			}
		}
		if options.Cursor == "" {
			slices.Reverse(missed)
			return slices.DeleteFunc(missed, func(m Missed) bool { return arrived[m.GUID] }), nil
		}
	}
}

// Redeliver asks GitHub to send a webhook again.
func (a *App) Redeliver(ctx context.Context, m Missed) error {
	_, _, err := a.api.Apps.RedeliverHookDelivery(ctx, m.ID)
	if _, accepted := errors.AsType[*github.AcceptedError](err); accepted {
		return nil
	}
	return failed("ask for a webhook again", err)
}

package hub

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"doubt/app/internal/event"
)

const (
	readTries = 3
	readPause = 200 * time.Millisecond
	// defaultRateWait is what GitHub asks for when it names no time.
	defaultRateWait = time.Minute
	// writeGrace is as long as GitHub works on a request.
	writeGrace = 10 * time.Second
)

// transport adds a repository's token, if it has an app; turns rate limits into
// errors, so that no worker waits one out; and repeats reads that fail. It never
// repeats a write that may have landed.
type transport struct {
	app  *App
	repo event.Repository
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	renewed := false
	for try := 1; ; try++ {
		attempt, err := t.prepare(req)
		if err != nil {
			return nil, err
		}
		response, err := send(attempt)
		switch {
		case err == nil && response.StatusCode == http.StatusUnauthorized && t.app != nil && !renewed:
			t.app.forgetToken(t.repo)
			renewed = true
		case (err != nil || response.StatusCode >= 500) && req.Method == http.MethodGet && try < readTries:
		case err != nil:
			return nil, err
		default:
			return t.inspect(response)
		}
		if err == nil {
			response.Body.Close()
		}
		select {
		case <-req.Context().Done():
			return nil, req.Context().Err()
		case <-time.After(time.Duration(try) * readPause):
		}
	}
}

// send waits a while for the answer to a write that is cancelled on its way.
// Otherwise the next worker could look for the write just before it lands, and make it again.
func send(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet || req.Context().Err() != nil {
		return http.DefaultTransport.RoundTrip(req)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(req.Context()))
	defer cancel()
	defer context.AfterFunc(req.Context(), func() { time.AfterFunc(writeGrace, cancel) })()
	response, err := http.DefaultTransport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return nil, cmp.Or(req.Context().Err(), err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

func (t *transport) prepare(req *http.Request) (*http.Request, error) {
	attempt := req.Clone(req.Context())
	if req.GetBody != nil {
		body, err := req.GetBody()
		if err != nil {
			return nil, err
		}
		attempt.Body = body
	}
	// A redirect may lead to another host, which must not see the token.
	if t.app != nil && req.URL.Host == t.app.api.BaseURL.Host && req.URL.Scheme == t.app.api.BaseURL.Scheme {
		token, err := t.app.token(req.Context(), t.repo)
		if err != nil {
			return nil, err
		}
		attempt.Header.Set("Authorization", "Bearer "+token)
	}
	return attempt, nil
}

func (t *transport) inspect(response *http.Response) (*http.Response, error) {
	if remaining, err := strconv.Atoi(response.Header.Get("X-RateLimit-Remaining")); err == nil && t.app != nil {
		t.app.quota(t.repo.Installation, remaining)
	}
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return response, nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	response.Body.Close()
	if wait, limited := rateWait(response, body); limited {
		return nil, RateLimited{max(wait, time.Second)}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// rateWait tells a rate limit from a refusal, and says how long it lasts.
func rateWait(response *http.Response, body []byte) (time.Duration, bool) {
	header := response.Header
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		return time.Unix(reset, 0).Sub(answeredAt(response)), true
	}
	// A secondary limit may come as a 403 with no header at all.
	return defaultRateWait, response.StatusCode == http.StatusTooManyRequests || bytes.Contains(bytes.ToLower(body), []byte("rate limit"))
}

// answeredAt is the time of an answer by GitHub's clock, to the second.
func answeredAt(response *http.Response) time.Time {
	if at, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		return at
	}
	return time.Now()
}

package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/craik-sdk/craik-go/evidence"
)

const mostRedirects = 5

// A request is one GET, on a task's authority.
type request struct {
	taskID string
	url    *url.URL
	accept string
	// limit is the most bytes that the body may have once decompressed.
	limit int64
}

// A reply is an answer that says something about the content: here it is, or
// there is none.
type reply struct {
	missing     bool
	contentType string
	body        []byte
}

func fetchable(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// fetch follows redirects itself, so that each hop is allowed first. Its
// errors all wrap [evidence.ErrUnavailable].
func (s *Source) fetch(ctx context.Context, req request) (reply, error) {
	left := s.opts.Timeout
	for hop := 0; ; hop++ {
		shown := *req.url
		shown.User = nil
		fail := func(err error) (reply, error) {
			return reply{}, fmt.Errorf("%w: %s: %w", evidence.ErrUnavailable, &shown, err)
		}
		switch {
		case ctx.Err() != nil:
			return fail(ctx.Err())
		case hop > mostRedirects:
			return fail(fmt.Errorf("more than %d redirects", mostRedirects))
		case !fetchable(req.url):
			return fail(errors.New("not an http or https URL"))
		case s.opts.Allow == nil:
			return fail(errors.New("the host has not allowed network access"))
		}
		if err := s.opts.Allow(ctx, req.taskID, new(shown)); err != nil {
			return fail(fmt.Errorf("not allowed: %w", err))
		}

		started := time.Now()
		answer, next, err := s.get(ctx, req, left)
		switch {
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			return fail(fmt.Errorf("no answer within %s", s.opts.Timeout))
		case err != nil:
			return fail(err)
		case next == nil:
			return answer, nil
		}
		req.url, left = next, left-time.Since(started)
	}
}

// get makes one request, and returns either the reply or where it redirects.
func (s *Source) get(ctx context.Context, req request, timeout time.Duration) (reply, *url.URL, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, http.MethodGet, req.url.String(), nil)
	if err != nil {
		return reply{}, nil, err
	}
	out.Header.Set("Accept", req.accept)
	out.Header.Set("User-Agent", "craik-go")
	resp, err := s.client.Do(out)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return reply{}, nil, failed.Err // The caller names the URL.
	} else if err != nil {
		return reply{}, nil, err
	}
	defer resp.Body.Close()

	answer := reply{
		missing:     resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusGone,
		contentType: resp.Header.Get("Content-Type"),
	}
	if slices.Contains([]int{301, 302, 303, 307, 308}, resp.StatusCode) {
		next, err := resp.Location()
		return reply{}, next, err
	}
	if resp.StatusCode != http.StatusOK && !answer.missing {
		return reply{}, nil, fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	if answer.body, err = io.ReadAll(io.LimitReader(resp.Body, req.limit+1)); err != nil {
		return reply{}, nil, err
	}
	if int64(len(answer.body)) > req.limit {
		return reply{}, nil, fmt.Errorf("the reply is larger than %d MiB", req.limit>>20)
	}
	return answer, nil, nil
}

// Package page asks the user's application for a page: by GET only, and following no redirect to another site.
package page

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// maxBody is how much of a page is read, and dropped, to keep its connection.
const maxBody = 8 << 20

// Client sends the user's headers with each request.
type Client struct {
	Transport *http.Transport
	Timeout   time.Duration
	UserAgent string
	Headers   http.Header
}

// Answer is how a page was answered.
type Answer struct {
	Status     int
	RetryAfter time.Duration // 0 if the site asked for no wait
	location   string
}

// Get returns the page's status, or 0 and an error that leaves out the URL, which may hold a token.
func (c Client) Get(ctx context.Context, address string) (status int, err error) {
	answer, err := c.Ask(ctx, address)
	return answer.Status, err
}

// Ask is Get with the whole answer. It follows no redirect.
func (c Client) Ask(ctx context.Context, address string) (Answer, error) {
	return c.get(ctx, address, io.Discard, maxBody)
}

func (c Client) get(ctx context.Context, address string, body io.Writer, most int64) (_ Answer, err error) {
	defer func() {
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = e.Err
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Answer{}, err
	}
	request.Header.Set("User-Agent", c.UserAgent)
	maps.Copy(request.Header, c.Headers)
	if host := c.Headers.Get("Host"); host != "" {
		request.Host = host
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: c.Transport, Timeout: c.Timeout, CheckRedirect: stay}).Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	if _, err := io.Copy(body, io.LimitReader(response.Body, most)); err != nil {
		return Answer{}, err
	}
	return Answer{response.StatusCode, waitOf(response.Header.Get("Retry-After")), response.Header.Get("Location")}, nil
}

// waitOf reads a Retry-After, which is seconds or a date.
func waitOf(value string) time.Duration {
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	seconds, _ := strconv.ParseUint(value, 10, 31) // Too large a number gives the largest.
	return time.Duration(seconds) * time.Second
}

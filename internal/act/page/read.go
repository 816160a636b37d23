package page

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const maxRedirects = 5

// ElsewhereError is a redirect that was not followed, since the headers would go to another site.
type ElsewhereError struct{ Host string }

func (e ElsewhereError) Error() string { return "redirected to " + e.Host }

// Read returns the first bytes of a file that answers 200. It follows redirects within the site.
func (c Client) Read(ctx context.Context, address string, most int64) ([]byte, error) {
	c.Headers = c.Headers.Clone()
	c.Headers.Del("Accept-Encoding") // The transport then asks for gzip, and unpacks it.
	for hops := 0; ; hops++ {
		var body bytes.Buffer
		answer, err := c.get(ctx, address, &body, most)
		switch {
		case err != nil || answer.Status == http.StatusOK:
			return body.Bytes(), err
		case answer.Status/100 != 3 || answer.location == "" || hops == maxRedirects:
			return nil, fmt.Errorf("HTTP %d", answer.Status)
		}
		address, err = c.redirected(address, answer.location)
		if err != nil {
			return nil, err
		}
	}
}

func (c Client) redirected(address, location string) (string, error) {
	from, _ := url.Parse(address) // It has just been asked for.
	to, err := from.Parse(location)
	if err != nil {
		return "", fmt.Errorf("redirected to %q", location)
	}
	sameHost := strings.EqualFold(to.Host, from.Host)
	upgraded := to.Scheme == "https" && from.Port() == ""
	switch {
	case sameHost && (to.Scheme == from.Scheme || upgraded):
	case to.Host != "" && strings.EqualFold(to.Host, c.Headers.Get("Host")): // the site's public name
		to.Scheme, to.Host = from.Scheme, from.Host
	default:
		return "", ElsewhereError{to.Scheme + "://" + to.Host}
	}
	to.User = from.User
	return to.String(), nil
}

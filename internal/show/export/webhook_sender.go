package export

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"
)

const postTimeout = 10 * time.Second

// sender makes one try at a post. It is for one goroutine.
type sender struct {
	options  WebhookOptions
	url      url.URL
	format   format
	template template // nil unless the user has one
	client   *http.Client
	pace     pace
}

func newSender(o WebhookOptions) (*sender, error) {
	u, err := url.Parse(o.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--webhook needs a URL that begins with https:// or http://")
	}
	f, err := chooseFormat(o, u)
	if err != nil {
		return nil, err
	}
	s := &sender{options: o, url: *u, format: f, pace: newPace(o.URL, f.limit), client: &http.Client{
		Timeout:   postTimeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
		// A redirect would drop the body, or hand the token to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if o.Template != "" {
		s.template, err = loadTemplate(o.Template)
	}
	return s, err
}

// encode is called for each try, since a signature and an alert's end go by the clock.
func (s *sender) encode(n notice) (address string, body []byte) {
	o := &s.options
	d := &delivery{post: newPost(o.Printer, o.Name, n), notice: n, url: s.url, secret: o.Secret, stack: o.StackID, now: time.Now()}
	if s.template != nil {
		return o.URL, s.template.render(d.post)
	}
	body = s.format.encode(d)
	return d.url.String(), body
}

// send words its own errors: the library's quote the URL, and a reply may echo it.
func (s *sender) send(ctx context.Context, n notice) (retry bool, err error) {
	if s.pace.wait(ctx) != nil {
		return true, errors.New("the run ended before its turn came")
	}
	address, body := s.encode(n)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return false, errors.New("the URL is malformed")
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("User-Agent", "cachetriage")
	response, err := s.client.Do(request)
	if err != nil {
		return true, unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= 300 {
		s.pace.obey(response.Header.Get("Retry-After"))
		return statusRefusal(response.StatusCode)
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10)) // a reply that breaks off is judged by what came
	return refusalInBody(reply)
}

func unreachable(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host name does not resolve; check the URL, or set HTTPS_PROXY")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate is not trusted for that host; name its CA in SSL_CERT_FILE")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("%w; check the URL, or set HTTPS_PROXY", errno)
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() || errors.Is(err, context.Canceled) {
		return errors.New("the receiver did not answer in time")
	}
	return errors.New("the receiver hung up, or does not speak the URL's protocol")
}

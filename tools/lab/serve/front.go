package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/cachetriage/cachetriage/tools/lab"
)

// front stands where nginx would: one address for the application's processes, and an access log.
type front struct {
	*httptest.Server
	routes  *http.ServeMux
	service *lab.Service
	log     *os.File
}

func openFront(service *lab.Service, accessLog string) (*front, error) {
	log, err := os.OpenFile(cmp.Or(accessLog, os.DevNull), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	f := &front{routes: http.NewServeMux(), service: service, log: log}
	f.routes.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		client, _, _ := net.SplitHostPort(r.RemoteAddr)
		status, body := f.pass(r.Context(), client, r.URL.RequestURI())
		w.WriteHeader(status)
		_, _ = w.Write(body) // The visitor may have left.
	})
	f.Server = httptest.NewServer(f.routes)
	return f, nil
}

// pass hands one request to the application, and logs it.
func (f *front) pass(ctx context.Context, client, path string) (status int, body []byte) {
	status = http.StatusBadGateway
	if response, err := f.service.Ask(ctx, path); err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
		if err == nil {
			status = response.StatusCode
		}
	}
	fmt.Fprintf(f.log, "%s - - [%s] \"GET %s HTTP/1.1\" %d %d \"-\" \"lab\"\n", client, time.Now().Format("02/Jan/2006:15:04:05 -0700"), path, status, len(body))
	return status, body
}

func (f *front) close() {
	f.Close()
	_ = f.log.Close()
}

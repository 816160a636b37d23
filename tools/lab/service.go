package lab

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/internal/testbed"
)

// patience is how long a visitor waits for a page. MediaWiki's first builds its cache of messages.
const patience = 20 * time.Second

// Service is a framework's running processes.
type Service struct {
	processes []*testbed.Service
	turn      atomic.Uint64
	client    *http.Client
}

// Start starts the processes. The context bounds only the start.
func (f *Framework) Start(ctx context.Context, settings Settings) (*Service, error) {
	if err := f.Installed(); err != nil {
		return nil, err
	}
	settings.Workers = cmp.Or(settings.Workers, f.Workers)
	file, command := filepath.Join(cmp.Or(settings.Folder, f.Folder()), f.installed), f.command
	s := &Service{client: &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 2 * f.Workers}}}
	if command == nil {
		command, s.client.Transport = phpWorkers, fastCGI{script: file}
	}
	s.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for range f.Processes {
		process, err := testbed.StartService(ctx, func(port int) []string {
			return slices.Concat([]string{"env", "LAB_PORT=" + strconv.Itoa(port)}, settings.environment(f.Database.Name), command(file, port, settings.Workers))
		})
		if err != nil {
			s.Stop()
			return nil, fmt.Errorf("start %s: %w", f.Name, err)
		}
		s.processes = append(s.processes, process)
	}
	return s, nil
}

func phpWorkers(_ string, port, workers int) []string {
	return []string{
		"PHP_FCGI_CHILDREN=" + strconv.Itoa(workers), "PHP_FCGI_MAX_REQUESTS=0",
		"php-cgi", "-d", "opcache.validate_timestamps=0", "-d", "opcache.file_update_protection=0", "-b", loopback(port),
	}
}

// Ask asks the processes in turn for a page.
func (s *Service) Ask(ctx context.Context, path string) (*http.Response, error) {
	process := s.processes[s.turn.Add(1)%uint64(len(s.processes))]
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+process.Addr+path, nil)
	if err != nil {
		return nil, err
	}
	// Django's keys hold a hash of the whole address, which must not change with the port.
	request.Host = "127.0.0.1"
	return s.client.Do(request)
}

// Get fails unless the answer is the page, or that there is none.
func (s *Service) Get(ctx context.Context, path string) (found bool, err error) {
	response, err := s.Ask(ctx, path)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
		err = fmt.Errorf("%s: status %d: %.400s", path, response.StatusCode, body)
	}
	return response.StatusCode == http.StatusOK, err
}

// Stop ends the processes.
func (s *Service) Stop() {
	s.client.CloseIdleConnections()
	for _, process := range s.processes {
		process.Stop()
	}
}

package testbed

import (
	"net"
	"sync"
	"time"
)

// Proxy passes TCP connections on to a server, and can spoil the link while the server stays well.
type Proxy struct {
	// Addr is the loopback host:port to connect to.
	Addr string

	listener net.Listener
	running  sync.WaitGroup

	mu       sync.Mutex
	changed  *sync.Cond
	target   string
	delay    time.Duration
	silent   bool
	refusing bool
	open     map[net.Conn]bool
	accepted int
}

// StartProxy starts a proxy in front of the server at host:port.
func StartProxy(target string) (*Proxy, error) {
	l, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return nil, err
	}
	p := &Proxy{Addr: l.Addr().String(), listener: l, target: target, open: map[net.Conn]bool{}}
	p.changed = sync.NewCond(&p.mu)
	p.running.Go(func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() { p.serve(client) })
		}
	})
	return p, nil
}

// Delay holds back each piece of a reply for so long.
func (p *Proxy) Delay(d time.Duration) { p.change(func() { p.delay = d }) }

// Silence stops all traffic and leaves connections open, as a lost route does. Restore delivers what was held.
func (p *Proxy) Silence() { p.change(func() { p.silent = true }) }

// Cut closes the connections that are open. New ones work.
func (p *Proxy) Cut() { p.change(p.closeAll) }

// Refuse closes the connections that are open, and each new one at once.
func (p *Proxy) Refuse() { p.change(func() { p.refusing = true; p.closeAll() }) }

// Restore ends Delay, Silence and Refuse.
func (p *Proxy) Restore() { p.change(func() { p.delay, p.silent, p.refusing = 0, false, false }) }

// Retarget sends new connections to another server, as a rotating host name does.
func (p *Proxy) Retarget(target string) { p.change(func() { p.target = target }) }

// Accepted returns how many connections have been made to the proxy.
func (p *Proxy) Accepted() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.accepted
}

// Stop closes the port and every connection.
func (p *Proxy) Stop() {
	_ = p.listener.Close()
	p.Refuse()
	p.running.Wait()
}

func (p *Proxy) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.changed.Broadcast()
}

func (p *Proxy) closeAll() {
	for c := range p.open {
		_ = c.Close()
	}
	clear(p.open)
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	var target string
	var refused bool
	p.change(func() { p.accepted++; target, refused = p.target, p.refusing })
	if refused {
		return
	}
	server, err := net.DialTimeout("tcp", target, startTimeout)
	if err != nil {
		return
	}
	defer server.Close()
	p.change(func() {
		refused = p.refusing
		if !refused {
			p.open[client], p.open[server] = true, true
		}
	})
	if !refused {
		p.running.Go(func() { p.pass(client, server, false) })
		p.pass(server, client, true)
	}
}

// pass copies one direction, and closes both when it ends.
func (p *Proxy) pass(from, to net.Conn, reply bool) {
	defer p.change(func() {
		_, _ = from.Close(), to.Close()
		delete(p.open, from)
		delete(p.open, to)
	})
	buf := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buf)
		p.mu.Lock()
		for p.silent && p.open[from] {
			p.changed.Wait()
		}
		delay := p.delay
		p.mu.Unlock()
		if reply && n > 0 {
			time.Sleep(delay)
		}
		if _, err := to.Write(buf[:n]); err != nil || readErr != nil {
			return
		}
	}
}

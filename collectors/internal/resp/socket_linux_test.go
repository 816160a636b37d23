package resp

import (
	"net"
	"testing"
	"time"
)

func TestAQuietSocketGivesWhatHasComeAndWakesAgain(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer near.Close()
	far, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer far.Close()
	_ = near.SetDeadline(time.Now().Add(time.Minute))

	s, buffer := lightSocket(near), make([]byte, bufferSize)
	defer s.close()
	if err := s.setQuiet(true); err != nil {
		t.Fatal(err)
	}
	for _, pause := range []time.Duration{0, time.Millisecond} {
		if n, err := s.readAfter(pause, buffer); n != 0 || err != nil {
			t.Fatalf("with nothing sent, after %s: %d, %v", pause, n, err)
		}
	}
	_, _ = far.Write([]byte("a"))
	for n := 0; n == 0; {
		n, err = s.readAfter(time.Millisecond, buffer)
		if err != nil {
			t.Fatalf("the byte never came: %v", err)
		}
	}
	if err := s.setQuiet(false); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(10*time.Millisecond, func() { _, _ = far.Write([]byte("b")) })
	if n, err := s.Read(buffer); err != nil || string(buffer[:n]) != "b" {
		t.Fatalf("waiting for one byte: %q, %v", buffer[:n], err)
	}
}

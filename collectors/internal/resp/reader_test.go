package resp

import (
	"bufio"
	"bytes"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

func FuzzReaderStaysSmall(f *testing.F) {
	f.Add([]byte("*999999999999\r\n$999999999999\r\n"))
	f.Add([]byte(">2\r\n$10\r\ninvalidate\r\n_\r\n%1\r\n+" + strings.Repeat("k", 200) + "\r\n$5000\r\n" + strings.Repeat("v", 5000) + "\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := Reader{in: bufio.NewReaderSize(bytes.NewReader(data), 64)}
		for r.Err == nil {
			if text := r.Next().Text; len(text) > keyname.MaxKey || cap(r.buf) > 2*keyname.MaxKey {
				t.Fatalf("%d bytes, in a buffer of %d", len(text), cap(r.buf))
			}
		}
	})
}

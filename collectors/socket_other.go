//go:build !linux

package collectors

import (
	"io"
	"net"
)

func lightReader(c net.Conn) io.Reader { return c }

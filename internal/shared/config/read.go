package config

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

const (
	// maxFile holds thousands of [[cache]] entries.
	maxFile = 1 << 20
	// maxPasswordFile leaves room for a cloud IAM token.
	maxPasswordFile = 16 << 10
)

// readText reads a file of at most limit bytes, as UTF-8 unless a byte order mark says UTF-16.
func readText(name string, limit int64) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", name, cause(err))
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return "", fmt.Errorf("%s is larger than %d KB; check that it is the right file", name, limit>>10)
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", name, cause(err))
	}
	if strings.ContainsRune(string(data), 0) {
		return "", fmt.Errorf("%s is not text; save it as UTF-8", name)
	}
	return string(data), nil
}

// passwordFile is read again for each connection, since it may hold a token that is renewed.
type passwordFile struct {
	Password
	latest atomic.Pointer[string]
}

// Current falls back on the last password read while the file is missing or half written.
func (f *passwordFile) Current() string {
	if password, err := f.read(""); err == nil {
		f.latest.Store(&password)
	}
	return *f.latest.Load()
}

// open returns the password and, if it comes from a file that may change, the source of newer ones.
func (p Password) open(flag string) (string, conn.PasswordSource, error) {
	password, err := p.read(flag)
	if err != nil || !conn.CanReread(p.File) {
		return password, nil, err
	}
	file := &passwordFile{Password: p}
	file.latest.Store(&password)
	return password, file, nil
}

// read returns the password, from its file if it has one. flag names that file in errors.
// Only line ends and blank lines are dropped: a space may be part of a password.
func (p Password) read(flag string) (string, error) {
	if p.File == "" {
		return p.Text, nil
	}
	content, err := readText(p.File, maxPasswordFile)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	lines := strings.FieldsFunc(content, func(r rune) bool { return r == '\r' || r == '\n' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	switch len(lines) {
	case 0:
		return "", fmt.Errorf("%s: %s is empty; write the password in it", flag, p.File)
	case 1:
		return lines[0], nil
	default:
		return "", fmt.Errorf("%s: %s has several lines; it must hold the password alone", flag, p.File)
	}
}

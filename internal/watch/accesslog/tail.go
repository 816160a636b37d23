package accesslog

import (
	"bytes"
	"errors"
	"io"
	"os"
)

const (
	// maxRead is how much is read at one go. Of more than that only the end is read, so a flood costs the watcher no more.
	maxRead = 4 << 20
	// maxLine is beyond what web servers accept of a request.
	maxLine = 64 << 10
)

// tail reads the lines that are added to a file, through rotation by renaming or by truncating.
type tail struct {
	path    string
	file    *os.File
	offset  int64
	midLine bool // offset is not known to be at the start of a line
	buffer  []byte
}

// openTail begins at the file's end.
func openTail(path string) (*tail, error) {
	t := &tail{path: path, buffer: make([]byte, maxLine)}
	if err := t.open(); err != nil {
		return nil, err
	}
	end, err := t.file.Seek(0, io.SeekEnd)
	t.skipTo(end)
	return t, err
}

// OpenPlain refuses a pipe: opening one waits for its writer, and reading it takes lines from their real reader.
func OpenPlain(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New(path + " is not a plain file")
	}
	return os.Open(path)
}

func (t *tail) open() error {
	file, err := OpenPlain(t.path)
	if err == nil {
		t.file, t.offset, t.midLine = file, 0, false
	}
	return err
}

// skipTo goes on with the first line that begins at offset or after it.
func (t *tail) skipTo(offset int64) { t.offset, t.midLine = max(offset-1, 0), offset > 0 }

// read hands over the new lines. The old file is read until the new one has a line, as the server writes there until it is told.
func (t *tail) read(visit func(line string)) error {
	old, err := t.drain(visit)
	if err != nil {
		return err
	}
	if now, err := os.Stat(t.path); err == nil && !os.SameFile(old, now) && now.Size() > 0 {
		rotated := t.file
		if err := t.open(); err != nil {
			return err
		}
		_ = rotated.Close()
		_, err = t.drain(visit)
		return err
	}
	return nil
}

func (t *tail) drain(visit func(line string)) (os.FileInfo, error) {
	info, err := t.file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() < t.offset {
		t.skipTo(0)
	}
	if info.Size()-t.offset > maxRead {
		t.skipTo(info.Size() - maxRead)
	}
	for t.offset < info.Size() {
		n, err := t.file.ReadAt(t.buffer, t.offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		whole := bytes.LastIndexByte(t.buffer[:n], '\n') + 1
		if whole == 0 && n < maxLine {
			break // The last line is still being written.
		}
		if whole == 0 {
			t.skipTo(t.offset + maxLine)
			continue
		}
		t.offset += int64(whole) // first, so that a line on which visit fails is not read again
		for line := range bytes.Lines(t.buffer[:whole]) {
			if !t.midLine {
				visit(string(line))
			}
			t.midLine = false
		}
	}
	return info, nil
}

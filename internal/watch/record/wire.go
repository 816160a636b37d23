package record

import (
	"bytes"
	"errors"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// MaxValue bounds, in bytes, what Marshal gives and Unmarshal takes.
const MaxValue = maxFrame

// Marshal encodes a value as recordings do, for another process. It gives nothing that Unmarshal would refuse.
func Marshal[T any](v T) ([]byte, error) {
	b, err := encoding.Marshal(v)
	if err == nil && (!modest(b) || decoding.Wellformed(b) != nil) {
		return nil, errTooLarge
	}
	return b, err
}

// Unmarshal passes over the fields that this release does not know.
func Unmarshal[T any](b []byte) (v T, err error) {
	if !modest(b) {
		return v, errTooLarge
	}
	err = decoding.Unmarshal(b, &v)
	return v, err
}

// MarshalFrame encodes a frame as it stands, less its detail if that is too large.
func MarshalFrame(f triage.Frame) ([]byte, error) {
	var b bytes.Buffer
	err := appendFitting(&b, f)
	return b.Bytes(), err
}

// UnmarshalFrame is the reverse of MarshalFrame.
func UnmarshalFrame(b []byte) (triage.Frame, error) {
	f, _, err := decodeFrame(b, false)
	return f, err
}

func appendFitting(buf *bytes.Buffer, f triage.Frame) error {
	err := appendFrame(buf, f)
	if errors.Is(err, errTooLarge) {
		f.Sample.Detail = nil
		return appendFrame(buf, f)
	}
	return err
}

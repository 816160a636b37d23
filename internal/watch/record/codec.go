package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// stored is a frame with its metrics packed. The embedded types bring every other field, future ones included.
type stored struct {
	triage.Frame
	Sample  storedSample
	Verdict storedVerdict
}

type storedSample struct {
	triage.Sample
	Nodes []storedNode
}

type storedNode struct {
	triage.Node
	Metrics []byte
}

type storedVerdict struct {
	triage.Verdict
	Usual []byte
}

// outlined is stored, with only the part of the detail that JSON lines need. The rest is most of the work of decoding.
type outlined struct {
	stored
	Sample struct {
		storedSample
		Detail struct {
			Patterns keyname.Set
			Commands *triage.Commands
		}
	}
}

// A byte of CBOR can stand for a large struct, so lists are bounded as well as bytes.
const (
	maxList  = 4096
	maxItems = 1 << 16 // in all the lists of one frame
	maxFrame = maxBlock / 2
)

var (
	encoding = must(cbor.EncOptions{
		Time:          cbor.TimeRFC3339NanoUTC,
		ShortestFloat: cbor.ShortestFloat16,
		String:        cbor.StringToByteString, // keys need not be UTF-8
	}.UserBufferEncMode())
	decoding = must(cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed,
		ByteStringToTime:   cbor.ByteStringToTimeAllowed,
		FieldNameMatching:  cbor.FieldNameMatchingCaseSensitive,
		IndefLength:        cbor.IndefLengthForbidden,
		TagsMd:             cbor.TagsForbidden,
		MaxArrayElements:   maxList,
	}.DecMode())

	errTooLarge  = errors.New("the frame is too large")
	errMalformed = errors.New("the frame is malformed")
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// appendFrame adds f to buf, led by its length. It writes nothing that decodeFrame would refuse.
func appendFrame(buf *bytes.Buffer, f triage.Frame) error {
	s := stored{Frame: f}
	s.Sample.Sample = f.Sample
	s.Verdict = storedVerdict{f.Verdict, packMetrics(&f.Verdict.Usual)}
	s.Sample.Nodes = slices.Grow(s.Sample.Nodes, len(f.Sample.Nodes))
	for i := range f.Sample.Nodes {
		n := &f.Sample.Nodes[i]
		s.Sample.Nodes = append(s.Sample.Nodes, storedNode{*n, packMetrics(&n.Metrics)})
	}
	start := buf.Len()
	buf.WriteString("size")
	err := encoding.MarshalToBuffer(&s, buf)
	if body := buf.Bytes()[start+4:]; err == nil && (!modest(body) || decoding.Wellformed(body) != nil) {
		err = errTooLarge
	}
	if err != nil {
		buf.Truncate(start)
		return err
	}
	binary.BigEndian.PutUint32(buf.Bytes()[start:], uint32(buf.Len()-start-4))
	return nil
}

// decodeFrame takes the first frame off plain.
func decodeFrame(plain []byte, noDetail bool) (f triage.Frame, rest []byte, err error) {
	if len(plain) < 4 || int64(binary.BigEndian.Uint32(plain)) > int64(len(plain)-4) {
		return f, nil, errMalformed
	}
	end := 4 + int(binary.BigEndian.Uint32(plain))
	if !modest(plain[4:end]) {
		return f, nil, errTooLarge
	}
	var o outlined
	s := &o.stored
	if noDetail {
		err = decoding.Unmarshal(plain[4:end], &o)
		s.Sample = o.Sample.storedSample
		if d := o.Sample.Detail; d.Patterns != nil || d.Commands != nil {
			s.Sample.Detail = &triage.Detail{Patterns: d.Patterns, Commands: d.Commands}
		}
	} else {
		err = decoding.Unmarshal(plain[4:end], s)
	}
	if err != nil {
		return f, nil, err
	}
	f = s.Frame
	f.Sample, f.Verdict = s.Sample.Sample, s.Verdict.Verdict
	f.Verdict.Usual = unpackMetrics(s.Verdict.Usual)
	f.Sample.Nodes = slices.Grow(f.Sample.Nodes, len(s.Sample.Nodes))
	for i := range s.Sample.Nodes {
		n := &s.Sample.Nodes[i]
		n.Node.Metrics = unpackMetrics(n.Metrics)
		f.Sample.Nodes = append(f.Sample.Nodes, n.Node)
	}
	// A later release may have thresholds on metrics that this one has no name for.
	f.Verdict.Alerts = slices.DeleteFunc(f.Verdict.Alerts, func(a triage.Alert) bool { return a.Metric >= triage.NumMetrics })
	dropSecrets(&f)
	return f, plain[end:], nil
}

// modest reports whether the CBOR is within maxFrame and maxItems. The library bounds each list, but not their sum.
func modest(b []byte) bool {
	const byteString, textString, array = 2, 3, 4
	if len(b) > maxFrame {
		return false
	}
	var items uint64
	for len(b) > 0 {
		major, n := b[0]>>5, uint64(b[0]&31)
		b = b[1:]
		if n >= 24 {
			width := min(1<<(n-24), len(b))
			n = 0
			for _, digit := range b[:width] {
				n = n<<8 | uint64(digit)
			}
			b = b[width:]
		}
		switch major {
		case byteString, textString:
			b = b[min(n, uint64(len(b))):]
		case array:
			items += min(n, maxItems+1)
		}
	}
	return items <= maxItems
}

// Each metric is a varint: a gap, the sign of a whole float64 to follow, or a
// decimal, which for a count or a rounded rate takes a byte or two. All are exact.
const (
	codeGap = iota
	codeFloat
	codeDecimal
)

var scales = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

func packMetrics(metrics *triage.Metrics) []byte {
	values := metrics[:]
	for len(values) > 0 && !values[len(values)-1].OK {
		values = values[:len(values)-1]
	}
	b := make([]byte, 0, 3*len(values))
	for _, v := range values {
		b = packValue(b, v)
	}
	return b
}

func packValue(b []byte, v triage.Value) []byte {
	if !v.OK {
		return append(b, codeGap)
	}
	for places, scale := range scales {
		if digits := math.Round(v.V * scale); math.Abs(digits) < 1<<48 && digits/scale == v.V {
			zigzag := uint64(int64(digits)<<1 ^ int64(digits)>>63)
			return binary.AppendUvarint(b, codeDecimal+zigzag<<3+uint64(places))
		}
	}
	return binary.BigEndian.AppendUint64(append(b, codeFloat), math.Float64bits(v.V))
}

// unpackMetrics leaves as gaps the metrics that an earlier release lacked, and ignores those of a later one.
func unpackMetrics(b []byte) (metrics triage.Metrics) {
	for m := range metrics {
		code, n := binary.Uvarint(b)
		if n <= 0 {
			break
		}
		b = b[n:]
		switch {
		case code >= codeDecimal:
			code -= codeDecimal
			digits := int64(code>>4) ^ -int64(code>>3&1)
			metrics[m] = triage.Of(float64(digits) / scales[code&7])
		case code == codeFloat && len(b) >= 8:
			metrics[m] = triage.Of(math.Float64frombits(binary.BigEndian.Uint64(b)))
			b = b[8:]
		}
	}
	return metrics
}

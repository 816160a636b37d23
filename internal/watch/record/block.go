// Package record keeps frames on disk: whole in a recording, thinned in the history.
//
// A file is a signature, a version and a run of checksummed blocks. The first
// block holds the Info. The others hold frames, as CBOR with Go's field names,
// in a zstd stream that begins afresh every few minutes, so that a reader can
// start in the middle and find its feet after damage.
package record

import (
	"encoding/binary"
	"hash/crc32"
	"time"
)

const (
	signature = "\x89cachetriage recording\r\n\x1a"
	// version changes only when an older reader would misread a file. New fields and metrics need no new version.
	version  = 1
	preamble = len(signature) + 2

	blockMark = "\xc7\x1e"
	headSize  = 27

	// maxBlock bounds a block, packed or not, and so a frame. The fullest detail is about 1 MB.
	maxBlock = 4 << 20
	// window is how far back zstd looks. It must span a whole frame or two, and is most of what a writer holds.
	window = 128 << 10
)

// Info describes a file.
type Info struct {
	Name     string // the user's name for these servers
	Interval time.Duration
	Redacted bool // key ids and SQL values are left out
}

type blockFlags uint8

const (
	holdsInfo blockFlags = 1 << iota
	fresh                // begins a new zstd stream
	eventful             // a frame in it has an event or a finding
	unusual              // a frame in it has a spike in DB reads, or a dip in the hit rate
)

// head leads each block. It has its own checksum, so that a damaged size is not taken for a file cut short.
type head struct {
	flags       blockFlags
	size, plain int       // of the payload, packed and unpacked
	last        time.Time // of its last frame, to the millisecond
	sum         uint32    // of the payload
}

func checksum(b []byte) uint32 { return crc32.ChecksumIEEE(b) }

func (h head) put(b []byte) {
	copy(b, blockMark)
	b[2] = byte(h.flags)
	binary.BigEndian.PutUint32(b[3:], uint32(h.size))
	binary.BigEndian.PutUint32(b[7:], uint32(h.plain))
	binary.BigEndian.PutUint64(b[11:], uint64(h.last.UnixMilli()))
	binary.BigEndian.PutUint32(b[19:], h.sum)
	binary.BigEndian.PutUint32(b[23:], checksum(b[:23]))
}

func parseHead(b []byte) (head, bool) {
	if string(b[:2]) != blockMark || binary.BigEndian.Uint32(b[23:]) != checksum(b[:23]) {
		return head{}, false
	}
	size, plain := binary.BigEndian.Uint32(b[3:]), binary.BigEndian.Uint32(b[7:])
	return head{
		flags: blockFlags(b[2]),
		size:  int(size),
		plain: int(plain),
		last:  time.UnixMilli(int64(binary.BigEndian.Uint64(b[11:]))),
		sum:   binary.BigEndian.Uint32(b[19:]),
	}, size <= maxBlock && plain <= maxBlock
}

package recipes

import (
	"crypto/sha1" // The one hash that Redis's Lua has; it only spreads bits.
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The stored format, version 1, is one Redis string: a header of 32 ASCII bytes, then the bits.
//
//	CTBF1 1 07 0009585059 1767621739
//	      │ k  m          when the build began, in Unix seconds
//	      ready: 1, or 0 while it is built and after it is switched off
//
// Bit i of the filter is bit 256+i of the string, counted as SETBIT counts. bloom_counting.go has the deletable format,
// and bloom_seal.go what may follow either.
const (
	// BloomHeaderLen is the header's size in bytes: read it with GETRANGE key 0 31.
	BloomHeaderLen = 32
	// BloomReadyOffset is the byte that SETRANGE sets to "1" to switch a filter on, or "0" to let every id pass.
	BloomReadyOffset = 6
	// BloomMaxBits is what is left after the header of the 2^32 bits that a Redis string holds.
	BloomMaxBits = 1<<32 - BloomHeaderLen*8
	// BloomReadyItem is added last to a BF.* filter, which has no header; without it every id passes.
	BloomReadyItem = "__cachetriage:ready:1__"

	bloomMaxHashes = 99 // two digits
	bloomMinBits   = 64
	maxString      = 512 << 20 // bytes, in Redis
)

// Why ParseBloom refuses a value.
var (
	ErrNotBloom     = errors.New("not a filter that cachetriage built")
	ErrBloomVersion = errors.New("a filter in a newer format: upgrade cachetriage")
)

// Bloom is the header of a bitmap filter.
type Bloom struct {
	Ready  bool
	Hashes int       // k
	Bits   uint64    // m
	Built  time.Time // to the second; may be zero
	// Deletable says that counters follow the bits. Removes says that writers may change them.
	Deletable, Removes bool
}

// SizeBloom returns the smallest filter that lets a share p of absent ids through once it holds n.
func SizeBloom(n uint64, p float64) (Bloom, error) {
	if !(p > 0 && p < 1) {
		return Bloom{}, fmt.Errorf("an error rate of %v is not between 0 and 1: try 0.01", p)
	}
	perID := -math.Log(p) / (math.Ln2 * math.Ln2)
	bits := math.Ceil(float64(max(n, 1)) * perID)
	if bits > BloomMaxBits-SealLen*8 {
		return Bloom{}, fmt.Errorf("%d ids at an error rate of %v need more than the 512 MB that a Redis string holds: allow a higher rate", n, p)
	}
	return Bloom{
		Hashes: min(max(int(math.Round(perID*math.Ln2)), 1), bloomMaxHashes),
		Bits:   max(uint64(bits), bloomMinBits),
	}, nil
}

var (
	bloomHeader = regexp.MustCompile(`^CTBF1 ([01]) (\d\d) (\d{10}) (?:(\d{10})|C([012])([0-9a-f]{8}))`)
	bloomNewer  = regexp.MustCompile(`^CTBF[2-9]`)
)

// ParseBloom reads the header at the start of a stored filter.
func ParseBloom(stored []byte) (Bloom, error) {
	field := bloomHeader.FindSubmatch(stored)
	if field == nil {
		if bloomNewer.Match(stored) {
			return Bloom{}, ErrBloomVersion
		}
		return Bloom{}, ErrNotBloom
	}
	// The pattern admits only digits that fit.
	b := Bloom{Ready: field[1][0] == '1'}
	b.Hashes, _ = strconv.Atoi(string(field[2]))
	b.Bits, _ = strconv.ParseUint(string(field[3]), 10, 64)
	built, _ := strconv.ParseInt(string(field[4]), 10, 64)
	if state := field[5]; state != nil {
		if b.Ready {
			return Bloom{}, ErrNotBloom
		}
		b.Deletable, b.Ready, b.Removes = true, state[0] != '0', state[0] == '2'
		built, _ = strconv.ParseInt(string(field[6]), 16, 64)
	}
	if built > 0 {
		b.Built = time.Unix(built, 0)
	}
	if b.Hashes == 0 || b.Bits == 0 || b.Len() > maxString {
		return Bloom{}, ErrNotBloom
	}
	return b, nil
}

// Header returns the first BloomHeaderLen bytes of the stored filter.
func (b Bloom) Header() []byte {
	state, built := 0, max(b.Built.Unix(), 0)
	switch {
	case b.Removes:
		state = 2
	case b.Ready:
		state = 1
	}
	if b.Deletable {
		return fmt.Appendf(nil, "CTBF1 0 %02d %010d C%d%08x", b.Hashes, b.Bits, state, uint32(built))
	}
	return fmt.Appendf(nil, "CTBF1 %d %02d %010d %010d", state, b.Hashes, b.Bits, built)
}

// Len returns the size of the stored filter in bytes, header included.
func (b Bloom) Len() int64 {
	if b.Deletable {
		return b.CountersAt() + int64((b.Bits+1)/2)
	}
	return b.CountersAt()
}

// Empty returns a stored filter that holds no id, for Add to fill.
func (b Bloom) Empty() []byte {
	stored := make([]byte, b.Len())
	copy(stored, b.Header())
	return stored
}

// AppendOffsets appends the id's bits to dst, as offsets for SETBIT and GETBIT.
// It is enhanced double hashing from two 48-bit numbers, which Lua's doubles hold exactly.
func (b Bloom) AppendOffsets(dst []uint64, id []byte) []uint64 {
	sum := sha1.Sum(id)
	x := (binary.BigEndian.Uint64(sum[0:]) >> 16) % b.Bits
	y := (binary.BigEndian.Uint64(sum[6:]) >> 16) % b.Bits
	for i := range uint64(b.Hashes) {
		dst = append(dst, BloomHeaderLen*8+x)
		x, y = (x+y)%b.Bits, (y+i+1)%b.Bits
	}
	return dst
}

// Add puts the id in a stored filter of Len bytes.
func (b Bloom) Add(stored, id []byte) {
	var buf [16]uint64
	for _, at := range b.AppendOffsets(buf[:0], id) {
		if b.Deletable {
			b.CounterOf(at).raise(stored)
		} else {
			stored[at/8] |= 0x80 >> (at % 8)
		}
	}
}

// Has reports whether the filter lets the id pass. Like GETBIT, it reads what lies past the end as 0.
func (b Bloom) Has(stored, id []byte) bool {
	var buf [16]uint64
	for _, at := range b.AppendOffsets(buf[:0], id) {
		c := b.CounterOf(at)
		counted := b.Deletable && c.At < int64(len(stored)) && c.In(stored[c.At]) > 0
		if !counted && (at/8 >= uint64(len(stored)) || stored[at/8]&(0x80>>(at%8)) == 0) {
			return false
		}
	}
	return true
}

// Estimate turns the count of set bits, or of counters in use, into the number of ids held (+Inf if every bit is set)
// and the share of absent ids that get through.
func (b Bloom) Estimate(setBits uint64) (ids, errorRate float64) {
	full := min(float64(setBits)/float64(b.Bits), 1)
	return -float64(b.Bits) / float64(b.Hashes) * math.Log1p(-full), math.Pow(full, float64(b.Hashes))
}

// BloomBuildingKey returns the key in which the next filter is built. It is in the live key's
// cluster slot, so that one script can write both and RENAME can swap them.
func BloomBuildingKey(live string) (string, error) {
	if building := SameSlotKey(live, ":new"); building != "" {
		return building, nil
	}
	return "", fmt.Errorf("no other key can share a cluster slot with the filter %q: choose a name without braces", live)
}

// SameSlotKey returns a name in key's cluster slot that ends in suffix, or "" if there is none.
func SameSlotKey(key, suffix string) string {
	_, rest, _ := strings.Cut(key, "{")
	switch {
	case strings.Index(rest, "}") > 0: // It has a hash tag already.
		return key + suffix
	case key == "" || strings.Contains(key, "}"):
		return ""
	default:
		return "{" + key + "}" + suffix
	}
}

package commandlog

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

const (
	// maxHead holds a time, a database and the longest path of a socket.
	maxHead = 160
	// maxWord holds a command's name, an option or a number.
	maxWord = 24
	// never is the expiry of a key without a TTL.
	never = math.MaxInt64

	hashStart, hashPrime = 14695981039346656037, 1099511628211 // FNV-1a
)

// command is what is kept of a line of MONITOR. Times in it are the server's, in Unix nanoseconds.
type command struct {
	grammar
	at      int64
	client  []byte // "lua" inside a script
	name    []byte // in upper case
	key     []byte
	field   uint64 // a hash of the first field that it names; 0 without one
	expires int64  // 0 if the key's TTL stays as it is
	unsure  bool   // an option may have made it do nothing
	ours    bool   // a script of cachetriage's
}

// place is where in a line the parser is.
type place uint8

const (
	inHead place = iota
	inArgument
	inEscape
	inFirstDigit
	inSecondDigit
	betweenArguments
	astray
)

// use is what becomes of an argument.
type use uint8

const (
	dropped use = iota
	asName
	asKey
	asField
	asTTL
	asOption
	asScript
)

// kept is how many bytes of an argument are held, until it ends.
var kept = [...]int{asName: maxWord, asKey: keyname.MaxKey, asTTL: maxWord, asOption: maxWord, asScript: len(footprint.ScriptMark)}

// Size is how much quoting a line took the server.
type Size struct{ Bytes, Escapes int }

// parser reads one line of MONITOR after another, in pieces of any size. It copies no byte of a value.
type parser struct {
	command
	named func(*command) // is called when the command's name is known
	keyed func(*command) // and then for each of its keys

	size     Size
	place    place
	position int
	use      use
	text     []byte // of the head, or what is kept of the argument
	digit    byte
	hasKey   bool
}

func (p *parser) write(piece []byte) {
	p.size.Bytes += len(piece)
	for _, c := range piece {
		switch {
		case p.place == inHead && c != '"' && len(p.text) < maxHead:
			p.text = append(p.text, c)
		case p.place != inArgument:
			p.advance(c)
		case c == '"':
			p.closeArgument()
		case c == '\\':
			p.place = inEscape
			p.size.Escapes++
		case p.use != dropped:
			p.keep(c)
		}
	}
}

// advance takes a byte that does not stand for itself in an argument.
func (p *parser) advance(c byte) {
	switch p.place {
	case inHead:
		p.endHead(c)
	case inEscape:
		p.unescape(c)
	case inFirstDigit, inSecondDigit:
		p.readDigit(c)
	case betweenArguments:
		if c == '"' {
			p.openArgument(p.position + 1)
		} else if c != ' ' && c != '\r' && c != '\n' {
			p.place = astray
		}
	case inArgument, astray:
	}
}

// endHead reads `+1700000000.000001 [0 client] `, given the byte after it. The client's address may hold brackets, but no quote.
func (p *parser) endHead(c byte) {
	stamp, rest, _ := bytes.Cut(bytes.TrimPrefix(p.text, []byte("+")), []byte(" ["))
	_, client, _ := bytes.Cut(rest, []byte(" "))
	client, closed := bytes.CutSuffix(client, []byte("] "))
	at, stamped := parseStamp(stamp)
	if c != '"' || !closed || !stamped {
		p.place = astray
		return
	}
	p.at = at
	p.client = append(p.client, client...)
	p.openArgument(0)
}

func parseStamp(stamp []byte) (unixNano int64, ok bool) {
	whole, fraction, _ := bytes.Cut(stamp, []byte("."))
	sec, errWhole := strconv.ParseUint(string(whole), 10, 32)
	micro, errFraction := strconv.ParseUint(string(fraction), 10, 20)
	return int64(sec*1e9 + micro*1e3), errWhole == nil && errFraction == nil
}

func (p *parser) unescape(c byte) {
	if c == 'x' {
		p.place = inFirstDigit
		return
	}
	if i := strings.IndexByte("nrtab", c); i >= 0 {
		c = "\n\r\t\a\b"[i]
	}
	p.place = inArgument
	p.keep(c)
}

func (p *parser) readDigit(c byte) {
	switch digit := strings.IndexByte("0123456789abcdef", c); {
	case digit < 0:
		p.place = astray
	case p.place == inSecondDigit:
		p.place = inArgument
		p.keep(p.digit<<4 | byte(digit))
	default:
		p.place = inSecondDigit
		p.digit = byte(digit)
	}
}

func (p *parser) keep(c byte) {
	if p.use == asField {
		p.field = (p.field ^ uint64(c)) * hashPrime
	} else if len(p.text) < kept[p.use] {
		p.text = append(p.text, c)
	}
}

func (p *parser) openArgument(position int) {
	p.place = inArgument
	p.position = position
	p.text = p.text[:0]
	switch g := &p.grammar; {
	case position == 0:
		p.use = asName
	case g.hasKeyAt(position):
		p.use = asKey
	case position == g.fieldAt:
		p.use = asField
		p.field = hashStart
	case position == g.ttlAt:
		p.use = asTTL
	case g.optionsAt > 0 && position >= g.optionsAt:
		p.use = asOption
	case g.action == runsScript && position == 1:
		p.use = asScript
	default:
		p.use = dropped
	}
}

func (p *parser) closeArgument() {
	p.place = betweenArguments
	switch p.use {
	case asName:
		p.name = append(p.name, upper(p.text)...)
		p.grammar = grammars[string(p.name)]
		p.unsure = p.ifNew
		if p.resets {
			p.expires = never
		}
		if p.action != runsScript {
			p.named(&p.command)
		}
	case asScript:
		p.ours = string(p.text) == footprint.ScriptMark
		p.named(&p.command)
	case asKey:
		p.key = append(p.key[:0], p.text...)
		p.hasKey = true
		if p.step > 0 {
			p.keyed(&p.command)
		}
	case asTTL:
		p.readTTL()
	case asOption:
		p.readOption()
	case asField, dropped:
	}
	clear(p.text)
}

func upper(word []byte) []byte {
	for i, c := range word {
		if 'a' <= c && c <= 'z' {
			word[i] -= 'a' - 'A'
		}
	}
	return word
}

func (p *parser) readTTL() {
	const farthest = 200 * 365 * 24 * time.Hour // a longer time would overflow
	n, err := strconv.ParseInt(string(p.text), 10, 64)
	p.unsure = p.unsure || err != nil || n <= 0 || n > int64(farthest/p.unit.size)
	if p.unit.absolute {
		p.expires = min(max(n, 1), int64(farthest/p.unit.size)) * int64(p.unit.size)
	} else {
		p.expires = p.at + min(max(n, 0), int64(farthest/2/p.unit.size))*int64(p.unit.size)
	}
}

func (p *parser) readOption() {
	word := upper(p.text)
	if unit, ok := ttlOptions[string(word)]; ok {
		p.ttlAt = p.position + 1
		p.unit = unit
		return
	}
	switch string(word) {
	case "NX":
		p.ifNew = true
		p.unsure = true
	case "XX", "GT", "LT":
		p.unsure = true
	case "IFEQ", "IFNE", "IFDEQ", "IFDNE": // a value follows
		p.unsure = true
		p.optionsAt = p.position + 2
	case "KEEPTTL":
		p.expires = 0
	case "PERSIST":
		p.expires = never
	case "STREAMS":
		p.keyAt = p.position + 1
		p.optionsAt = 0
	}
}

// end closes the line, and reports whether it could be read.
func (p *parser) end() (size Size, ok bool) {
	size, ok = p.size, p.place == betweenArguments
	if ok && p.hasKey && p.step == 0 {
		p.keyed(&p.command)
	}
	clear(p.text)
	*p = parser{
		command: command{client: p.client[:0], name: p.name[:0], key: p.key[:0]},
		named:   p.named, keyed: p.keyed, text: p.text[:0],
	}
	return size, ok
}

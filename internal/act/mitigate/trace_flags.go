package mitigate

import "strings"

// eventFlags is a value of notify-keyspace-events. K and E choose the channels, and each other letter a class of events.
type eventFlags string

const (
	// wanted publishes misses, expiries and evictions on the keyevent channels.
	wanted eventFlags = "Emxe"
	// classesOfA are what the letter A stands for. Redis shows A in their place once all are on.
	classesOfA eventFlags = "g$lshzxetd"
	// hideable are outside A, and yet not shown beside it.
	hideable eventFlags = "noc"
)

func (f eventFlags) has(letter rune) bool {
	return strings.ContainsRune(string(f), letter) || strings.ContainsRune(string(f), 'A') && strings.ContainsRune(string(classesOfA), letter)
}

// minus returns those of f's letters that other does not have.
func (f eventFlags) minus(other eventFlags) eventFlags {
	return eventFlags(strings.Map(func(letter rune) rune {
		if other.has(letter) {
			return -1
		}
		return letter
	}, string(f)))
}

// makesA reports whether Redis shows f with an A. Older servers lack t and d.
func (f eventFlags) makesA() bool { return classesOfA.minus(f).minus("td") == "" }

// without takes out of f the letters that were added to before, and keeps whatever else has been set since.
func (f eventFlags) without(added, before eventFlags) eventFlags {
	if !f.has('A') || before.has('A') {
		return f.minus(added)
	}
	if !(before + added).makesA() {
		return f.minus(added.minus("xe")) // Someone else set A, which holds x and e.
	}
	return (eventFlags(strings.ReplaceAll(string(f), "A", "")) + classesOfA + before.minus(classesOfA+"KEm")).minus(added)
}

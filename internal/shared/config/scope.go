package config

import (
	"fmt"
	"strings"
)

// scope says where a setting may stand in a file with [[stack]] entries.
type scope int

const (
	inherited scope = iota // at the top as a default, or in a stack
	ownOnly                // in a stack: it names a server or an application, or logs in to one
	topOnly                // at the top: the process has one of it
)

// scope takes a new setting of a server or a login for a stack's own, since a password must go to no other.
func (s setting) scope() scope {
	switch s.name {
	case "ask-password", "redis-ca", "mysql-ca", "mysql-ssl-mode", "webhook-secret":
		return inherited
	case "access-log":
		return ownOnly
	case "theme", "lang", "listen":
		return topOnly
	}
	switch s.group {
	case Servers, Login, "":
		return ownOnly
	case Gate:
		return topOnly
	default:
		return inherited
	}
}

// checkStacks refuses what stands in the wrong part of the file. An error begins with the line.
func checkStacks(top *section, stacks []*section) error {
	switch {
	case len(stacks) == 0:
		return nil
	case len(stacks) > maxStacks:
		return fmt.Errorf("%d: the file has more than %d stacks; split them between two files", stacks[maxStacks].line, maxStacks)
	case len(top.families) > 0:
		return fmt.Errorf("%d: a family of keys belongs to one stack; write [[stack.cache]], below its [[stack]]", top.families[0][0].line)
	}
	for _, s := range new(Config).settings() {
		if g := top.given(s); g.line > 0 && s.scope() == ownOnly {
			return fmt.Errorf("%d: %s is never shared between stacks; move it below the [[stack]] that it is for", g.line, s.key())
		}
		for _, stack := range stacks {
			if g := stack.given(s); g.line > 0 && s.scope() == topOnly {
				return fmt.Errorf("%d: %s is the same for every stack; move it to the top of the file, above the first [[stack]]", g.line, s.key())
			}
		}
	}
	return nil
}

// defaultsFor returns what a stack inherits from the top level. The options of one webhook
// are not for another: they may hold its routing key, or trust it with unredacted text.
func (s *section) defaultsFor(stack *section) source {
	_, hasOwnWebhook := stack.found["webhook"]
	return func(of setting) given {
		if hasOwnWebhook && strings.HasPrefix(of.name, "webhook-") {
			return given{}
		}
		return s.given(of)
	}
}

package config

import "strings"

// Webhook says where findings are posted, and how.
type Webhook struct {
	URL        string // may hold a token: never show it
	Format     string // "" to go by the URL
	Template   string // path of a file with the body
	Secret     Password
	Level      string // "", "incident", "blind" or "warning"
	Unredacted bool
	Mute       []string // the known waves not to post
}

// ReadSecret returns the signing secret or the routing key. Neither has spaces, so any around it were pasted by mistake.
func (w Webhook) ReadSecret() (string, error) {
	secret, err := w.Secret.read("--webhook-secret-file")
	return strings.TrimSpace(secret), err
}

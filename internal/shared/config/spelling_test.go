package config

import "testing"

func TestNearest(t *testing.T) {
	choices := []string{"redis", "redis-ca", "mysql", "interval", "for"}
	for word, want := range map[string]string{
		"reids": "redis", "rediss": "redis", "redis_ca": "redis-ca", "msql": "mysql", "intreval": "interval", "fro": "for",
		"": "", "ab": "", "colour": "", "postgres": "",
	} {
		if got := NearestSpelling(word, choices); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

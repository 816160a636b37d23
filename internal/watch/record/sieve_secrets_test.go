package record

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// telling returns a frame with the finding, and the event that opens it.
func telling(found triage.Finding) triage.Frame {
	found.ID = "a"
	found.Summary = triage.M("why", triage.List(triage.Key, found.Keys), triage.List(triage.Pattern, found.Families), triage.List(triage.ID, found.IDs))
	return triage.Frame{
		Verdict: triage.Verdict{Findings: []triage.Finding{found}},
		Events:  []triage.Event{{Kind: triage.Opened, Finding: found.ID, Text: found.Summary}},
	}
}

func readBy(column, value string) []triage.Query {
	sql := "SELECT name FROM visits WHERE " + column + " = '" + value + "'"
	return []triage.Query{{Shape: sqltext.Parse(sql).Shape, Example: sqltext.Keep(sql), Table: "visits", Column: column}}
}

func TestAFindingDoesNotCarryASecretOut(t *testing.T) {
	const uuid = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
	for name, c := range map[string]struct {
		secret string
		found  triage.Finding
	}{
		"the id of a session whose key was not seen": {uuid, triage.Finding{Families: []string{"sess:*"}, IDs: []string{uuid}, Queries: readBy("k", uuid)}},
		"a key whose row is found by a secret":       {uuid, triage.Finding{Keys: []string{"partner:" + uuid}, Queries: readBy("api_key", uuid)}},
		"a key whose row is found by a token":        {token, triage.Finding{Keys: []string{"partner:pk_" + token}, Queries: readBy("code", "pk_"+token)}},
		"a token before its key is known":            {token, triage.Finding{Queries: readBy("sid", token)}},
		"absent tokens":                              {token, triage.Finding{Families: []string{"share:*"}, IDs: []string{token}}},
		"a token in a URL":                           {token, triage.Finding{Traffic: &triage.Traffic{URLs: []triage.Riser{{Name: "/share/" + token}}}}},
	} {
		got := new(Sieve).Sift(telling(c.found))
		if strings.Contains(encoded(t, got), c.secret) {
			t.Errorf("%s is stored: %+v", name, got.Verdict.Findings[0])
		}
	}
}

func TestAFindingKeepsOrdinaryIDs(t *testing.T) {
	for _, id := range []string{"12345678901234567890", "internationalization-guide-2024", "7c9e6679-7425-40de-944b-e07fc1f90ae7", "ORD20241231000123", "springSaleLandingPage"} {
		f := telling(triage.Finding{Keys: []string{"page:" + id}, IDs: []string{id}, Queries: readBy("slug", id)})
		got := new(Sieve).Sift(f).Verdict.Findings[0]
		if got.Keys[0] != "page:"+id || got.IDs[0] != id || !strings.Contains(got.Queries[0].Example, id) {
			t.Errorf("%s is stored as %+v", id, got)
		}
	}
}

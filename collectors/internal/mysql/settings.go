package mysql

import (
	"bytes"
	"database/sql"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// limitEvery is in polls: max_connections is often raised during an incident.
	limitEvery = 5
	// settingsSpan is how long a new grant or consumer may go unnoticed.
	settingsSpan = time.Minute
)

// settings says what a server can show.
type settings struct {
	readAt         time.Time
	maxConnections stats.Counter
	host           string
	scheduler      bool // its thread counts as running
	schemaOn       bool
	cutsProcesses  bool          // SHOW PROCESSLIST reads performance_schema, which keeps only the start of a statement
	schema         source.Permit // to read performance_schema
	consumers      struct{ digests, current, history bool }
	seesOthers     bool // has PROCESS
}

func (s *session) limitQuery() *query {
	return &query{text: "SELECT @@max_connections", row: func(c []sql.RawBytes) { s.settings.maxConnections = stats.ParseCounter(c[0]) }}
}

// readSettings asks the server what it can do, whatever its version says.
func (s *session) readSettings(now time.Time) error {
	set := &s.settings
	set.readAt = now
	variables := &query{
		text:    "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('max_connections','performance_schema','event_scheduler','hostname','performance_schema_show_processlist')",
		row:     set.parseVariable,
		lookups: 5,
	}
	var rights conn.Rights
	granted := &query{text: "SHOW GRANTS", row: func(c []sql.RawBytes) { rights.Add(string(c[0])) }}
	batch := []*query{variables, granted}
	consumers := &query{text: "SELECT NAME, ENABLED FROM performance_schema.setup_consumers", row: set.parseConsumer}
	if set.schema.Allowed(now) {
		batch = append(batch, consumers)
	}
	if err := s.run(batch...); err != nil {
		return err
	}
	set.seesOthers = rights.SeesOthers() || !granted.ran
	switch {
	case !set.schemaOn:
		set.schema.Deny(triage.Gap{Evidence: triage.EvidenceStatements, Why: triage.M("gap.schema-off"), Remedy: triage.M("remedy.schema")}, time.Hour)
	case consumers.ran:
		set.schema.Grant()
	case consumers.err != nil:
		s.rest(&set.schema, source.Row{Evidence: triage.EvidenceStatements, Name: "performance_schema", Grants: schemaGrant}, consumers.err)
	}
	return nil
}

func (set *settings) parseVariable(cells []sql.RawBytes) {
	on := bytes.EqualFold(cells[1], []byte("ON")) || string(cells[1]) == "1"
	switch strings.ToLower(cut(cells[0], 64)) {
	case "max_connections":
		set.maxConnections = stats.ParseCounter(cells[1])
	case "performance_schema":
		set.schemaOn = on
	case "performance_schema_show_processlist":
		set.cutsProcesses = on
	case "event_scheduler":
		set.scheduler = on
	case "hostname":
		set.host = cut(cells[1], 64)
	}
}

func (set *settings) parseConsumer(cells []sql.RawBytes) {
	on := string(cells[1]) == "YES"
	switch string(cells[0]) {
	case "statements_digest":
		set.consumers.digests = on
	case "events_statements_current":
		set.consumers.current = on
	case "events_statements_history":
		set.consumers.history = on
	}
}

func enableConsumer(name string) triage.Msg {
	return triage.M("remedy.run", triage.Name("UPDATE performance_schema.setup_consumers SET ENABLED = 'YES' WHERE NAME = '"+name+"'"))
}

// product names the server, as in "MariaDB 10.11.6".
func (s *session) product() string {
	name, version := "MySQL", s.Version
	if s.MariaDB {
		name, version = "MariaDB", strings.TrimPrefix(version, "5.5.5-")
	}
	if end := strings.IndexAny(version, "- "); end > 0 {
		version = version[:end]
	}
	return strings.TrimSpace(name + " " + version[:min(len(version), 64)])
}

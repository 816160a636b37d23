package sqltext

import "testing"

func TestSetUpIsToldFromWork(t *testing.T) {
	for statement, want := range map[string]bool{
		"set names 'utf8mb4' collate 'utf8mb4_unicode_ci'":       true,
		"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED": true,
		"use `shop`":                            true,
		"/* ping */ SELECT 1":                   true,
		"SELECT VERSION(), @@sql_mode":          true,
		"SELECT @@max_allowed_packet":           true,
		"start transaction":                     true,
		"ROLLBACK":                              true,
		"COMMIT":                                false, // it waits for the disk
		"SELECT 1 FROM posts LIMIT 1":           false,
		"SELECT GET_LOCK('cron', 10)":           false,
		"UPDATE users SET name = 'a'":           false,
		"SET @n = (SELECT COUNT(*) FROM posts)": false,
		"SET STATEMENT max_statement_time=3 FOR UPDATE t SET a = 1": false,
	} {
		if shape := Parse(statement).Shape; SetsUp(shape) != want {
			t.Errorf("SetsUp(%q) is not %t", shape, want)
		}
	}
}

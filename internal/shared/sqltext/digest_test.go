package sqltext_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

func TestAServersCutDigestGetsItsTable(t *testing.T) {
	t.Run("MariaDB", func(t *testing.T) {
		testCutDigest(t, bedtest.NewDatabase(t, bedtest.MariaDB(t, "--performance-schema=ON")))
	})
	t.Run("MySQL", func(t *testing.T) { testCutDigest(t, bedtest.SharedMySQL(t)) })
}

func testCutDigest(t *testing.T, db *bedtest.Database) {
	columns, items := []string{"name INT", "status INT"}, []string{"`shop_product`.`name`", "shop_product.status"}
	for i := range 100 {
		columns, items = append(columns, fmt.Sprintf("column_%d INT", i)), append(items, fmt.Sprintf("`shop_product`.`column_%d`", i))
	}
	text := "SELECT " + strings.Join(items, ", ") + " FROM shop_product WHERE name = 7"
	db.Exec(t, "CREATE TABLE shop_product ("+strings.Join(columns, ", ")+")", text)
	var digest string
	err := db.DB.QueryRow("SELECT DIGEST_TEXT FROM performance_schema.events_statements_summary_by_digest"+
		" WHERE SCHEMA_NAME = ? AND DIGEST_TEXT LIKE 'SELECT `shop%'", db.Name).Scan(&digest)
	if err != nil || sqltext.Parse(digest).Table != "" {
		t.Fatalf("the digest is not cut (%v): %s", err, digest)
	}
	var l sqltext.Learner
	seen := l.Observe(text)
	if whole, ok := l.Whole(sqltext.Parse(digest).Shape); !ok || whole != seen.Shape || seen.Table != "shop_product" {
		t.Errorf("%s\nis taken for %q, not %q", digest, whole, seen.Shape)
	}
}

package lab

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// Panels is how many panels the catalogue has. A panel is a part of every page, such as a menu: one hot key with no id, and one statement.
const Panels = 3

var panels = [Panels]struct{ table, zone string }{{"menu_items", "header"}, {"tags", "sidebar"}, {"banners", "homepage"}}

// Panel returns the nth panel, cached for hours under the key.
func Panel(n int, key string) Page { return panelUnder("/panels", n, key) }

// Fragment is a panel whose entry carries a version, so that a stale one is a hit. Only Laravel has it.
func Fragment(n int, key string) Page { return panelUnder("/fragments", n, key) }

// NextVersion is the address that makes a Fragment stale.
const NextVersion = "/next-version"

func panelUnder(route string, n int, key string) Page {
	p := panels[n]
	return Page{Path: route + "/" + p.table + "/" + p.zone + "/" + key, Marker: key, Table: p.table, Value: p.zone, Storage: panelStorage}
}

// Notices is a page that is never cached. Its statement compares with a constant.
var Notices = Page{Path: "/notices", Table: "notices", Value: "notices", Storage: panelStorage}

const panelStorage = "panel_rows"

func panelSchema() []string {
	const view = "CREATE ALGORITHM = MERGE VIEW %s AS SELECT id, zone, 1 AS level, IF(cost > 0, SLEEP(cost), 0) AS score FROM panel_rows WHERE id = %d"
	statements := []string{"CREATE TABLE panel_rows (id INT PRIMARY KEY, zone VARCHAR(16) NOT NULL, cost DOUBLE NOT NULL DEFAULT 0)"}
	add := func(id int, table, zone string) {
		statements = append(statements, fmt.Sprintf("INSERT INTO panel_rows VALUES (%d, '%s', 0)", id, zone), fmt.Sprintf(view, table, id))
	}
	for n, p := range panels {
		add(n, p.table, p.zone)
	}
	add(Panels, Notices.Table, Notices.Value)
	return statements
}

// SetCost sets how long MySQL takes to read a panel or the notices, from the next statement on.
func SetCost(ctx context.Context, db *sql.DB, page Page, cost time.Duration) error {
	_, err := db.ExecContext(ctx, fmt.Sprintf("UPDATE catalogue.panel_rows SET cost = %f WHERE zone = '%s'", cost.Seconds(), page.Value))
	return err
}

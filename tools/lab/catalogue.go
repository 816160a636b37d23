package lab

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Database is a framework's tables.
type Database struct {
	Name string
	// Rows is how many pages there are, numbered from 1.
	Rows int
	// Storage is the table to lock, to stop the reads of a page.
	Storage string
	// Install fills the database, which is empty. db takes several statements in one call,
	// and the account in the settings may do anything to the database.
	Install func(ctx context.Context, db *sql.DB, settings Settings) error
}

const (
	products = 20_000
	// attributes is the number of columns that django/catalogue.py expects.
	attributes = 41
)

// catalogue is the database of every framework but MediaWiki.
var catalogue = Database{Name: "catalogue", Rows: products, Storage: "catalogue.product_rows", Install: installCatalogue}

// Sleeping stands in for a costly rebuild. The views keep it out of the statements, where the detector could see it.
const catalogueSchema = `USE catalogue;
	CREATE TABLE product_rows (id INT PRIMARY KEY, slug VARCHAR(16) NOT NULL UNIQUE, price INT NOT NULL, cost DOUBLE NOT NULL DEFAULT 0);
	CREATE TABLE post_rows (id INT PRIMARY KEY, status VARCHAR(16) NOT NULL, cost DOUBLE NOT NULL DEFAULT 0);
	CREATE TABLE reviews (product_id INT, place INT, valid INT NOT NULL, PRIMARY KEY (product_id, place));
	CREATE TABLE url_rewrites (store_id INT, path VARCHAR(40), product_id INT NOT NULL, PRIMARY KEY (store_id, path));
	CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(16) NOT NULL, invited_by INT NOT NULL);
	CREATE ALGORITHM = MERGE VIEW posts AS SELECT id, status, IF(cost > 0, SLEEP(cost), 0) AS score FROM post_rows;
	CREATE ALGORITHM = MERGE VIEW products AS SELECT id, slug, UPPER(slug) AS name, price, IF(cost > 0, SLEEP(cost), 0) AS score FROM product_rows;
	CREATE ALGORITHM = MERGE VIEW catalogue_product_sheet AS SELECT id, slug, IF(cost > 0, SLEEP(cost), 0) AS score%s FROM product_rows`

func installCatalogue(ctx context.Context, db *sql.DB, _ Settings) error {
	var columns strings.Builder
	for n := range attributes {
		fmt.Fprintf(&columns, ", price + %d AS attribute_value_%02[1]d", n)
	}
	rows := map[string][]string{}
	add := func(table, format string, values ...any) {
		rows[table] = append(rows[table], fmt.Sprintf("("+format+")", values...))
	}
	for id := 1; id <= products; id++ {
		add("product_rows", "%d,'%s',%d,0", id, slug(id), 100+id%977)
		add("url_rewrites", "1,'%s',%d", storePath(id), id)
		for place := range id % 4 { // A quarter of the products have no review.
			add("reviews", "%d,%d,1", id, place)
		}
		if id <= 100 {
			add("post_rows", "%d,'publish',0", id)
			add("users", "%d,'%s',%d", id, slug(id), 1+id/2)
		}
	}
	statements := append([]string{fmt.Sprintf(catalogueSchema, &columns)}, panelSchema()...)
	for table, values := range rows {
		for batch := range slices.Chunk(values, 5000) {
			statements = append(statements, "INSERT INTO "+table+" VALUES "+strings.Join(batch, ","))
		}
	}
	_, err := db.ExecContext(ctx, strings.Join(append(statements, "ANALYZE TABLE product_rows, reviews, url_rewrites"), ";"))
	return err
}

// SetRebuild sets how long MySQL takes to read the hottest page of the catalogue, from the next statement on.
func (s *Site) SetRebuild(ctx context.Context, db *sql.DB, row int, cost time.Duration) error {
	table := "product_rows"
	switch {
	case s.Database.Name != catalogue.Name:
		return nil
	case s.Hot == trending:
		table, row = "post_rows", 1
	}
	_, err := db.ExecContext(ctx, fmt.Sprintf("UPDATE catalogue.%s SET cost = %f WHERE id = %d", table, cost.Seconds(), row))
	return err
}

// ResetRebuilds makes every page of the catalogue quick again.
func (s *Site) ResetRebuilds(ctx context.Context, db *sql.DB) error {
	if s.Database.Name != catalogue.Name {
		return nil
	}
	_, err := db.ExecContext(ctx, `UPDATE catalogue.product_rows SET cost = 0 WHERE cost > 0;
		UPDATE catalogue.post_rows SET cost = 0; UPDATE catalogue.panel_rows SET cost = 0`)
	return err
}

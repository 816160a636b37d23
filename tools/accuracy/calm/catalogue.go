package calm

import (
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// family is an index of families.
type family int

const (
	products family = iota
	reviews
	sessions
	limits
	prices
	settings
	trending
	queue
	pauseFlag
	bans
	numFamilies
)

// keyKind is what the keys of one family have in common.
type keyKind struct {
	pattern string
	role    triage.Role
	ids     float64       // how many there could be
	ttl     time.Duration // 0 if they have none
	bytes   float64
}

var families = [numFamilies]keyKind{
	products:  {"product:*", triage.RoleCache, 20000, 30 * time.Minute, 900},
	reviews:   {"reviews:*", triage.RoleCache, 20000, 10 * time.Minute, 2500},
	sessions:  {"session:*", triage.RoleSession, 1e9, 20 * time.Minute, 400},
	limits:    {"rate:*", triage.RoleCounter, 1e6, time.Minute, 60},
	prices:    {"price:*", triage.RoleCache, 1200, time.Hour, 120},
	settings:  {"settings:*", triage.RoleCache, 5000, 6 * time.Hour, 200},
	trending:  {"home:trending", triage.RoleCache, 1, time.Hour, 8000},
	queue:     {"queue:default", triage.RoleQueue, 1, 0, 300},
	pauseFlag: {"queue:paused", triage.RoleUnknown, 1, 0, 0},
	bans:      {"banned:*", triage.RoleUnknown, 1e6, 0, 0},
}

func (k keyKind) key(id int) string { return strings.Replace(k.pattern, "*", strconv.Itoa(id), 1) }

var patterns = func() (set keyname.Set) {
	for _, k := range families {
		if strings.HasSuffix(k.pattern, "*") {
			set = append(set, keyname.Pattern{Glob: k.pattern, Stars: "a", Shared: true})
		}
	}
	return set
}()

// statement is an index of statements.
type statement int

const (
	readProduct statement = iota
	readReviews
	readCart
	readLike
	readPrice
	readSetting
	readTrending
	readOrder
	findSupplier
	checkLag
	dumpOrders
	sumSales
	writeCart
	writeProduct
	writeOrder
	writeSupplier
	numStatements
)

// sqlKind is what the calls of one statement have in common.
type sqlKind struct {
	sqltext.SQL
	took        time.Duration
	connections float64 // the most on which it runs at once
	scans       float64 // rows that a call reads beyond those that it sends
}

func sql(text string, took time.Duration, connections, scans float64) sqlKind {
	return sqlKind{sqltext.Parse(text), took, connections, scans}
}

const byKey = 400 * time.Microsecond

var statements = [numStatements]sqlKind{
	readProduct:   sql("SELECT name, stock FROM products WHERE id = ?", byKey, 2, 0),
	readReviews:   sql("SELECT body FROM reviews WHERE product_id = ?", 3*byKey, 2, 0),
	readCart:      sql("SELECT item FROM carts WHERE user_id = ?", byKey, 2, 0),
	readLike:      sql("SELECT liked_at FROM likes WHERE user_id = ?", byKey, 2, 0),
	readPrice:     sql("SELECT amount FROM prices WHERE product_id = ?", 4*byKey, 1, 0),
	readSetting:   sql("SELECT value FROM settings WHERE id = ?", byKey, 1, 0),
	readTrending:  sql("SELECT product_id FROM views GROUP BY product_id", 2*time.Second, 1, 200_000),
	readOrder:     sql("SELECT total FROM orders WHERE id = ?", 2*byKey, 3, 0),
	findSupplier:  sql("SELECT id FROM suppliers WHERE code = ?", byKey, 1, 0),
	checkLag:      sql("SELECT id FROM failed_jobs WHERE shard = ?", byKey, 1, 0),
	dumpOrders:    sql("SELECT * FROM orders", 20*time.Minute, 1, 0),
	sumSales:      sql("SELECT day, SUM(total) FROM orders GROUP BY day", 25*time.Second, 1, 3_000_000),
	writeCart:     sql("UPDATE carts SET item = ? WHERE user_id = ?", 4*byKey, 2, 0),
	writeProduct:  sql("UPDATE products SET stock = ? WHERE id = ?", 4*byKey, 1, 0),
	writeOrder:    sql("UPDATE orders SET mailed = ? WHERE id = ?", 4*byKey, 3, 0),
	writeSupplier: sql("INSERT INTO suppliers (code) VALUES (?)", 4*byKey, 1, 0),
}

// isLong reports whether the statement outlasts a poll of a second, and so is followed from its start to its end.
func (k sqlKind) isLong() bool { return k.took >= time.Second }

// Package demo is the sample shop: a cache-aside HTTP application on real servers, its visitors, and the
// faults that can befall it. Tests open a Shop in their own process; `cachetriage demo` runs one in a child.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
)

// The names that the shop uses in Redis and MySQL.
const (
	KeyPrefix  = "product:"
	KeyPattern = KeyPrefix + "{id}"
	HotID      = "10086"
	HotKey     = KeyPrefix + HotID

	// Query reads one product, which is cached as {"id":7,"name":"…","price":1999}.
	Query    = "SELECT id, name, price FROM products WHERE id = ?"
	IDsQuery = "SELECT id FROM products"

	FilterKey  = "bloom:product"
	NullMarker = "__NULL__"
	ShedKey    = "flags:degrade"
	ShedValue  = "1"

	// DefaultTTL is how long a product stays cached, unless Options says otherwise.
	DefaultTTL = 30 * time.Minute

	hotID = 10086
)

// Options describe a shop. Only Redis and MySQL are required.
type Options struct {
	// Redis is one address, a cluster (IsClusterMode) or sentinels (MasterName).
	Redis *redis.UniversalOptions
	// MySQL names an empty database, and an account that may create tables in it.
	MySQL *mysql.Config
	// RedisProcess is what the RedisDown scenario kills and brings back.
	RedisProcess Process
	// RedisTimeout is how long a request waits for Redis before it asks MySQL. The default is 1 s.
	RedisTimeout time.Duration

	// Rate is the visitors' requests a second. At 0 the shop only answers HTTP.
	Rate int
	Seed uint64
	// Products is how many there are, with ids from 1 up; HotID exists in any case. The default is 20,000.
	Products int
	// Skew is the Zipf exponent of their popularity, above 0 and below 1. The default is 0.5.
	Skew float64
	// HotShare is the part of the requests that ask for HotID. The default is 0.1.
	HotShare float64
	// EditShare is the part of the other requests that follow a change of price, and so miss. The default is 0.03.
	EditShare float64
	// Noise adds login tokens, rate-limit counters and reads of orders, none of which is cached.
	Noise bool

	// Pool caps the connections to MySQL. The default is 100.
	Pool     int
	Prepared bool
	TTL      time.Duration
	// Rebuild is how long MySQL takes to read the hot product outside the breakdown scenarios. At 0 it is as quick as any.
	Rebuild time.Duration
	// Notice is how long after its start the MassExpiry scenario's keys expire. The default is 25 s.
	Notice time.Duration

	Protect Protections
	Honour  Honours
}

// Process is a server that can crash and come back on the same address.
type Process interface {
	Kill()
	Restart(context.Context) error
}

// Protections switch on the recipes of the same names.
type Protections struct {
	Validate     bool // refuses ids above ten times the largest
	Null         bool // writes markers, and honours them
	Filter       bool // builds the filter when it opens, and honours it
	Lock         bool
	Singleflight bool
	Logical      bool // for the hot product only
	Jitter       bool
	Local        bool
	Breaker      bool
}

// Honours say which of an operator's cures the shop takes notice of.
type Honours struct {
	Filter, Null, Shed bool
}

// HonourAll takes notice of every cure.
func HonourAll() Honours { return Honours{Filter: true, Null: true, Shed: true} }

func (o Options) withDefaults() (Options, error) {
	o.Products = cmp.Or(o.Products, 20_000)
	o.Skew = cmp.Or(o.Skew, 0.5)
	o.HotShare = cmp.Or(o.HotShare, 0.1)
	o.EditShare = cmp.Or(o.EditShare, 0.03)
	o.Pool = cmp.Or(o.Pool, 100)
	o.TTL = cmp.Or(o.TTL, DefaultTTL)
	o.Notice = cmp.Or(o.Notice, 25*time.Second)
	o.Honour.Filter = o.Honour.Filter || o.Protect.Filter
	o.Honour.Null = o.Honour.Null || o.Protect.Null
	if o.Skew < 0 || o.Skew >= 1 {
		return o, fmt.Errorf("a skew of %v is not between 0 and 1", o.Skew)
	}
	return o, nil
}

// largestID is the id of the last product.
func (o Options) largestID() int { return max(o.Products, hotID) }

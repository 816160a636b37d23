// Package forum is the second test application. It shares no code with the sample shop and is built as a
// Spring application would be: two cached families, a fixed pool with a waiting limit, statements without a
// deadline, and a choice of key names, Redis commands and SQL protocol.
package forum

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
)

const (
	// HotID is the post that everyone reads.
	HotID = 10086
	// Table is what the forum reads posts from.
	Table = "posts"

	// PageSize is how many posts one MGET asks for.
	PageSize = 4
	// memberShare of the visits also read a member's profile.
	memberShare = 0.25
	memberTTL   = 20 * time.Minute
	hotTTL      = time.Hour
	nullTTL     = 5 * time.Minute

	redisTimeout = 500 * time.Millisecond
	poolTimeout  = 2 * time.Second
)

// Options describe a forum.
type Options struct {
	Redis *redis.Options
	// MySQL names a database that Install has filled.
	MySQL *mysql.Config
	Seed  uint64

	// Posts says how often each post is read, from id 1 up, apart from HotShare. Later ids up to MaxPosts exist and are not read.
	Posts    Popularity
	HotShare float64
	TTL      time.Duration
	// EditShare of the visits change a post, and then write its key (WriteThrough) or delete it.
	EditShare    float64
	WriteThrough bool

	// Namespace begins the keys in the styles that have one.
	Namespace string
	// LocalTTL is how long the process keeps what it has read, in front of Redis; 0 for not at all.
	LocalTTL time.Duration

	Keys     KeyStyle
	Access   Access
	Protocol Protocol
	// Joins has a miss also read the post's author and replies: three queries in all.
	Joins bool
	Pool  int

	// Lock lets one request at a time rebuild the hot post. Null caches the absence of a post.
	Lock, Null bool
	// DropArchive is a bug: the posts after those in Posts are read from MySQL and never cached.
	DropArchive bool
}

// Protocol is how statements reach MySQL.
type Protocol string

// The protocols.
const (
	Text        Protocol = "text"
	PrepareEach Protocol = "prepare-each" // prepare, execute and close, which leaves no digest
	PrepareOnce Protocol = "prepare-once"
)

// Forum is a running application. Its caller supplies the visits.
type Forum struct {
	opts           Options
	cache          *redis.Client
	db             *sql.DB
	slots          chan struct{} // the pool
	prepared       sync.Map      // *sql.Stmt by text: a few dozen at most
	posts, members *family
	local          *localCache
	random         *rand.Rand // NextVisit's

	hotTTL   atomic.Int64
	starving atomic.Bool
}

// Open connects. The cache is cold until Restock.
func Open(opts Options) (*Forum, error) {
	cfg := opts.MySQL.Clone()
	cfg.InterpolateParams = opts.Protocol == Text
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	ro := *opts.Redis
	ro.DialTimeout, ro.ReadTimeout, ro.WriteTimeout, ro.PoolTimeout = redisTimeout, redisTimeout, redisTimeout, redisTimeout
	ro.MaxRetries, ro.DialerRetries, ro.PoolSize = -1, 1, 16

	f := &Forum{
		opts: opts, cache: redis.NewClient(&ro), db: sql.OpenDB(connector),
		local: newLocalCache(opts.LocalTTL),
		slots: make(chan struct{}, opts.Pool), random: rand.New(rand.NewPCG(opts.Seed, 1)),
	}
	f.db.SetMaxOpenConns(opts.Pool)
	f.db.SetMaxIdleConns(min(opts.Pool, 20))
	f.posts = &family{namespace: opts.Namespace, oneHash: opts.Access == Field, name: "post", style: opts.Keys, ttl: opts.TTL, query: f.queryPosts}
	f.members = &family{namespace: opts.Namespace, oneHash: opts.Access == Field, name: "member", style: opts.Keys, ttl: memberTTL, query: f.queryMembers}
	f.SetHotTTL(0)
	return f, nil
}

// Close drops the connections, once the running statements have ended.
func (f *Forum) Close() { _ = errors.Join(f.cache.Close(), f.db.Close()) }

// Key returns the name of a post's key.
func (f *Forum) Key(id int) string { return f.posts.key(id) }

// MemberKey returns the name of a member's key.
func (f *Forum) MemberKey(id int) string { return f.members.key(id) }

// SetHotTTL sets the TTL that the hot post gets from now on; 0 restores the usual hour.
func (f *Forum) SetHotTTL(ttl time.Duration) {
	if ttl == 0 {
		ttl = hotTTL
	}
	f.hotTTL.Store(int64(ttl))
}

// SetStarving has each rebuild of the hot post time out after MySQL has done the work, so that no fill arrives.
func (f *Forum) SetStarving(on bool) { f.starving.Store(on) }

// NextVisit draws a visit, which the caller runs. It is for one goroutine at a time.
func (f *Forum) NextVisit() func(context.Context) {
	r := f.random
	ids := []int{f.opts.Posts.Draw(r)}
	if r.Float64() < f.opts.EditShare && ids[0] != HotID {
		return func(ctx context.Context) { f.Edit(ctx, ids[0]) }
	}
	if r.Float64() < f.opts.HotShare {
		ids[0] = HotID
	}
	for f.opts.Access == MGet && len(ids) < PageSize {
		ids = append(ids, f.opts.Posts.Draw(r))
	}
	member := 0
	if r.Float64() < memberShare {
		member = 1 + r.IntN(members)
	}
	return func(ctx context.Context) {
		if member != 0 {
			f.read(ctx, f.members, []int{member})
		}
		f.read(ctx, f.posts, ids)
	}
}

// Read asks for one post, which need not exist.
func (f *Forum) Read(ctx context.Context, id int) { f.read(ctx, f.posts, []int{id}) }

// Edit changes a post and then its key.
func (f *Forum) Edit(ctx context.Context, id int) {
	if f.query(ctx, "UPDATE post_rows SET edits = edits + 1 WHERE "+f.opts.Keys.column()+" = ?", f.posts.args(id), nil) != nil {
		return
	}
	if f.opts.WriteThrough {
		f.fill(ctx, f.posts, map[int]string{id: page(id)})
	} else {
		_ = f.Drop(ctx, f.cache, id) // Redis may be away.
	}
}

// Drop deletes a post from Redis.
func (f *Forum) Drop(ctx context.Context, c *redis.Client, id int) error {
	if f.opts.Access == Field {
		return c.HDel(ctx, f.Key(id), f.opts.Keys.ID(id)).Err()
	}
	return c.Del(ctx, f.Key(id)).Err()
}

// Restock puts the cache in the state that hours of so many visits a second would leave it in.
func (f *Forum) Restock(ctx context.Context, c *redis.Client, visits float64) error {
	r, pipe := rand.New(rand.NewPCG(f.opts.Seed, 2)), c.Pipeline()
	stock := func(fam *family, id int, reads float64) {
		left := TimeLeft(fam.ttl, reads, r.Float64())
		present := left > time.Millisecond
		if fam.oneHash { // A field is absent only from an edit until its next reader.
			present = fam != f.posts || r.Float64() > f.opts.EditShare
		}
		if present {
			f.stock(ctx, pipe, fam, id, page(id), left)
		}
	}
	for id := 1; id <= members; id++ {
		stock(f.members, id, visits*memberShare/members)
	}
	reads := visits * f.opts.Access.Reads(f.opts.HotShare)
	for id := 1; id <= f.opts.Posts.Len(); id++ {
		stock(f.posts, id, reads*f.opts.Posts.Share(id))
	}
	f.stock(ctx, pipe, f.posts, HotID, page(HotID), hotTTL)
	_, err := pipe.Exec(ctx)
	return err
}

func page(id int) string {
	return fmt.Sprintf(`{"@class":"org.example.forum.Page","id":%d,"title":"Thread %[1]d","replies":[]}`, id)
}

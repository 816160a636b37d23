package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
)

const (
	batchSize = 2000
	orders    = 500
)

// Each use of the seed draws from its own sequence, so that one does not shift another.
const (
	seqStock = iota
	seqVisitors
	seqNoise
	seqAttack
	seqMenus
)

func (s *Shop) random(sequence uint64) *rand.Rand {
	return rand.New(rand.NewPCG(s.opts.Seed, sequence))
}

func key(id int) string { return KeyPrefix + strconv.Itoa(id) }

func (s *Shop) createTables(ctx context.Context) error {
	kinds := []string{"Kettle", "Lamp", "Teapot", "Keyboard", "Umbrella", "Backpack", "Notebook"}
	var products, placed []string
	for id := 1; id <= s.opts.largestID(); id++ {
		if id <= s.opts.Products || id == hotID {
			products = append(products, fmt.Sprintf("(%d,'%s %d',%d)", id, kinds[id%len(kinds)], id, 199+id*37%9800))
		}
	}
	for id := 1; id <= orders; id++ {
		placed = append(placed, fmt.Sprintf("(%d,%d)", id, 500+id*91%20000))
	}
	statements := []string{
		"CREATE TABLE products (id BIGINT PRIMARY KEY, name VARCHAR(80) NOT NULL, price INT NOT NULL)",
		"CREATE TABLE orders (id BIGINT PRIMARY KEY, total INT NOT NULL)",
		"INSERT INTO orders VALUES " + strings.Join(placed, ","),
	}
	for rows := range slices.Chunk(products, batchSize) {
		statements = append(statements, "INSERT INTO products VALUES "+strings.Join(rows, ","))
	}
	for _, statement := range statements {
		if _, err := s.adminDB.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Restock puts the cache in the state that hours of calm traffic would leave it in, so that
// the hit rate is level from the first second and no two keys expire together.
func (s *Shop) Restock(ctx context.Context) error {
	s.stocking.Lock()
	defer s.stocking.Unlock()
	products, err := s.allProducts(ctx)
	if err != nil {
		return err
	}
	random := s.random(seqStock)
	for batch := range slices.Chunk(products, batchSize) {
		if _, err := s.adminRedis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			for _, p := range batch {
				ttl := s.lifeLeft(p.ID, random)
				if ttl < time.Millisecond || p.ID == hotID && s.opts.Protect.Logical {
					continue
				}
				value, err := json.Marshal(p)
				if err != nil {
					return err
				}
				pipe.Set(ctx, key(p.ID), value, ttl)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	if s.opts.Protect.Logical {
		_, _ = s.read(ctx, HotID) // Only the recipe knows its TTL; a failure leaves it to the next visitor.
	}
	if s.opts.Protect.Filter {
		return s.buildFilter(ctx, products)
	}
	return nil
}

// lifeLeft draws a moment in a key's cycle, which is a TTL in the cache and then a wait for the next
// reader. During the wait the result is negative.
func (s *Shop) lifeLeft(id int, random *rand.Rand) time.Duration {
	ttl, perSecond := s.opts.TTL.Seconds(), float64(s.rate.Load())
	var left float64
	switch {
	case id == hotID:
		left = ttl
	case perSecond == 0 || id > s.opts.Products: // Nobody would refill it.
		left = ttl * (1 - random.Float64()/2)
	default:
		wait := 1 / (perSecond * s.popularity(id))
		left = ttl - random.Float64()*(ttl+wait)
	}
	return time.Duration(left * float64(time.Second))
}

func (s *Shop) allProducts(ctx context.Context) ([]product, error) {
	rows, err := s.adminDB.QueryContext(ctx, "SELECT id, name, price FROM products ORDER BY id")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var products []product
	for rows.Next() {
		var p product
		if err := rows.Scan(&p.ID, &p.Name, &p.Price); err != nil {
			return nil, err
		}
		products = append(products, p)
	}
	return products, rows.Err()
}

func (s *Shop) buildFilter(ctx context.Context, products []product) error {
	filter, err := recipes.SizeBloom(uint64(len(products)), 0.001)
	if err != nil {
		return err
	}
	filter.Ready, filter.Built = true, time.Now()
	stored := filter.Empty()
	for _, p := range products {
		filter.Add(stored, []byte(strconv.Itoa(p.ID)))
	}
	home := s.adminRedis
	if cluster, ok := home.(*redis.ClusterClient); ok {
		home, err = cluster.MasterForKey(ctx, FilterKey)
		if err != nil {
			return err
		}
	}
	info, err := home.Info(ctx).Result()
	if err != nil {
		return err
	}
	seal := recipes.Seal{Tenure: recipes.Tenure(info)} // The shop inserts no rows, so no id is new.
	return s.adminRedis.Set(ctx, FilterKey, append(stored, seal.Bytes()...), 0).Err()
}

package calm

import "github.com/cachetriage/cachetriage/internal/shared/triage"

const uptimeAtStart = 40 * Day

// node turns counts of one interval into rates, and leaves the gauges as they are.
func (s *Site) node(source triage.Source, addr, product string, measured *[triage.NumMetrics]float64) triage.Node {
	n := triage.Node{Source: source, Addr: addr, Product: product, Identity: addr, Status: triage.Up, Uptime: uptimeAtStart + s.polled}
	for m := range triage.NumMetrics {
		switch {
		case m.Source() != source, m == triage.HitRate:
		case m.Unit() == triage.PerSecond:
			n.Metrics[m] = triage.Of(measured[m] / s.interval.Seconds())
		default:
			n.Metrics[m] = triage.Of(measured[m])
		}
	}
	return n
}

func (s *Site) redis() triage.Node {
	m := [triage.NumMetrics]float64{triage.MaxMemory: 2 << 30, triage.RedisClients: 46, triage.RedisMaxClients: 10000, triage.RedisRTT: 0.0003}
	for f, k := range s.work.keys {
		m[triage.Hits] += k.hits
		m[triage.Misses] += k.misses
		m[triage.Fills] += k.fills + k.unasked
		m[triage.Deletes] += k.deleted
		m[triage.Increments] += k.increments
		m[triage.Expired] += k.expired
		m[triage.Born] += k.born
		m[triage.Changes] += k.writes()
		m[triage.RedisOps] += k.hits + k.misses + k.writes()
		m[triage.BytesSent] += k.hits * families[f].bytes
		m[triage.Keys] += s.keys[f]
		m[triage.Memory] += s.keys[f] * families[f].bytes
	}
	m[triage.VolatileKeys] = m[triage.Keys]
	n := s.node(triage.Redis, "cache1:6379", "Redis 8.8.0", &m)
	n.Policy = "allkeys-lru"
	return n
}

func (s *Site) database(running float64) triage.Node {
	m := [triage.NumMetrics]float64{triage.Running: running, triage.MaxConnected: 151, triage.DBRTT: 0.0005}
	for st, c := range s.work.sql {
		k := &statements[st]
		m[triage.DBKeyLookups] += c.started
		switch {
		case !k.Select:
			m[triage.DBWrites] += c.started
			m[triage.DBRowsRead] += c.started
			continue
		case k.isLong():
			m[triage.DBRowsRead] += c.scanned
			m[triage.DBSlow] += c.ended
		default:
			m[triage.DBRowsRead] += c.rows
		}
		m[triage.DBReads] += c.started
		m[triage.DBEmpty] += c.empty
		m[triage.DBRowsSent] += c.rows
	}
	for _, h := range hosts {
		m[triage.Connected] += float64(h.Count)
	}
	if s.mariaDB {
		return s.node(triage.MySQL, "db1:3306", "MariaDB 10.11.6", &m)
	}
	n := s.node(triage.MySQL, "db1:3306", "MySQL 8.4.2", &m)
	n.Metrics[triage.DBEmpty] = triage.Value{}
	return n
}

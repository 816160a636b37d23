package conn

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

const slotCount = 16384

// Slot returns the cluster slot of key: CRC16-XMODEM of its hash tag, or of the
// whole key. The driver has this function but does not export it.
func Slot(key string) int {
	if _, rest, ok := strings.Cut(key, "{"); ok {
		if tag, _, ok := strings.Cut(rest, "}"); ok && tag != "" {
			key = tag
		}
	}
	var crc uint16
	for i := range len(key) {
		crc ^= uint16(key[i]) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int(crc) % slotCount
}

func (r *Redis) askCluster(ctx context.Context, c *redis.Client) (Topology, error) {
	asked := c.Options().Addr
	text, err := c.ClusterNodes(ctx).Result()
	if err != nil {
		return Topology{Mode: Cluster}, r.Explain(asked, err)
	}
	nodes, self := parseClusterNodes(text, asked, r.tls != nil)
	if len(nodes) == 0 {
		return Topology{Mode: Cluster}, newError(Other, "redis", asked, "CLUSTER NODES lists no node")
	}
	// Behind a tunnel or a port mapping, the seed is the one way to its node.
	r.mu.Lock()
	if asked == r.Addr() && isLocal(asked) {
		r.selfID = self
	}
	self = r.selfID
	r.mu.Unlock()
	for i, n := range nodes {
		if n.id == self {
			nodes[i].Addr = r.Addr()
		}
	}
	return arrange(Cluster, nodes), nil
}

func isLocal(addr string) bool {
	host := hostOf(addr)
	return network(addr) == "unix" || host == "localhost" || net.ParseIP(host).IsLoopback()
}

// parseClusterNodes reads the reply of the node at asked, and also returns that
// node's id. Lines that it does not understand are skipped.
func parseClusterNodes(text, asked string, byName bool) (nodes []Node, self string) {
	var follows []string          // for each node, the id of its shard's primary
	shards := map[string]string{} // by a primary's id
	for line := range strings.Lines(text) {
		f := strings.Fields(line)
		if len(f) < 8 {
			continue
		}
		flags := strings.Split(f[2], ",")
		n := Node{id: f[0], Role: Primary, Failed: slices.Contains(flags, "fail")}
		n.Addr = announced(f[1], byName)
		if slices.Contains(flags, "myself") {
			// A node that has met no other does not know its own address.
			self = n.id
			if n.Addr == "" {
				n.Addr = asked
			}
		}
		if n.Addr == "" || slices.Contains(flags, "handshake") {
			continue
		}
		primary := n.id
		if slices.Contains(flags, "slave") {
			n.Role, primary = Replica, f[3]
		} else {
			n.Slots = parseSlots(f[8:])
		}
		if len(n.Slots) > 0 {
			shards[n.id] = fmt.Sprintf("%d-%d", n.Slots[0].From, n.Slots[0].To)
		}
		nodes = append(nodes, n)
		follows = append(follows, primary)
	}
	live := map[string]bool{}
	for i := range nodes {
		nodes[i].Shard = shards[follows[i]]
		live[nodes[i].Addr] = live[nodes[i].Addr] || !nodes[i].Failed
	}
	// A node rebuilt on the same address leaves its failed former self in the list.
	return slices.DeleteFunc(nodes, func(n Node) bool { return n.Failed && live[n.Addr] }), self
}

// announced reads ip:port@busport[,hostname], where an IPv6 address has no
// brackets. A certificate is more likely to list the host name.
func announced(field string, byName bool) string {
	addr, rest, _ := strings.Cut(field, "@")
	colon := strings.LastIndexByte(addr, ':')
	if colon < 0 {
		return ""
	}
	host, port := strings.Trim(addr[:colon], "[]"), addr[colon+1:]
	if extra := strings.Split(rest, ","); byName && len(extra) > 1 && extra[1] != "" {
		host = extra[1]
	}
	return joinAnnounced(host, port)
}

// joinAnnounced returns "" for anything but a host and a port: what a server
// announces must not lead to a local socket, nor put control bytes in a label.
func joinAnnounced(host, port string) string {
	if !validPort(port) || net.ParseIP(host) == nil && !isHostName(host) {
		return ""
	}
	return net.JoinHostPort(host, port)
}

// parseSlots skips the bracketed entries of slots that are moving.
func parseSlots(fields []string) []SlotRange {
	var ranges []SlotRange
	for _, field := range fields {
		first, last, isRange := strings.Cut(field, "-")
		if !isRange {
			last = first
		}
		from, err1 := strconv.Atoi(first)
		to, err2 := strconv.Atoi(last)
		if err1 == nil && err2 == nil && from <= to && to < slotCount {
			ranges = append(ranges, SlotRange{from, to})
		}
	}
	return ranges
}

// firstSlot orders shards, with the nodes of none last.
func firstSlot(shard string) int {
	first, _, _ := strings.Cut(shard, "-")
	if n, err := strconv.Atoi(first); err == nil {
		return n
	}
	return slotCount
}

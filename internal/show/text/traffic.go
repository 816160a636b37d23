package text

// What the access log adds to a finding.
var _ = define(map[string]phrase{
	"traffic.urls":    {"URLs {0}", "URL {0}"},
	"traffic.clients": {"Clients {0}", "客户端{0}"},
	"traffic.risen":   {"that rose with it: {0}", "中随之上升的：{0}"},
	"traffic.busiest": {"that are busiest (their usual rates are not known): {0}", "中最繁忙的（平时的速率未知）：{0}"},
	"traffic.rose":    {"{0} at {1} (usual {2})", "{0} {1}（平时 {2}）"},
	"traffic.rate":    {"{0} at {1}", "{0} {1}"},
})

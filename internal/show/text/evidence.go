package text

// Where the database's time goes, failed writes, replicas and the site's pages.
var _ = define(map[string]phrase{
	"gap.binlog-readers": {
		"at least {0} {0|reader|readers} of the binary log {0|is|are} not watched, and may be {0|a replica|replicas}: see {1}",
		"至少有 {0} 个读取二进制日志的客户端未被观测，可能是从库：请检查 {1}",
	},
	"remedy.replicas": {"add --mysql for each replica that serves reads", "请为每个承担读请求的从库添加 --mysql"},

	"screen.col.db-time":       {"DB time", "数据库时间"},
	"screen.queries.estimated": {"estimated from {0} {0|look|looks} at what is running", "根据 {0} 次查看正在执行的语句估算"},
	"screen.queries.uncaught":  {"None has been caught running. A quick statement slips between two looks.", "还没有捕捉到正在执行的语句。很快的语句会从两次查看之间漏过。"},
	"screen.queries.set-up":    {"connection set-up (SET, USE, pings)", "连接初始化（SET、USE、心跳）"},
	"screen.queries.rest":      {"all other statements", "其他所有语句"},

	"screen.writes-fail":         {"{0} fails writes:", "{0} 写入失败："},
	"screen.writes-fail.errors":  {"with {0}", "错误为 {0}"},
	"screen.writes-fail.perhaps": {"perhaps with {0}", "错误可能是 {0}"},

	"screen.nodes.pages":      {"Access log", "访问日志"},
	"screen.nodes.pages.span": {"the last {0}", "最近 {0}"},
})

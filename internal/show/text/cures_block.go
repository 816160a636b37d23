package text

// What the access log adds to a finding.
var _ = define(map[string]phrase{
	"cure.block.label":     {"block the bot", "封禁爬虫"},
	"cure.block.help":      {"Print the line that blocks one client, for nginx, HAProxy or nftables", "输出封禁单个客户端的一行配置，适用于 nginx、HAProxy 或 nftables"},
	"cure.block.title":     {"Block {0} in {1}", "在 {1} 中封禁 {0}"},
	"cure.field.client":    {"client", "客户端"},
	"cure.field.program":   {"written for", "适用于"},
	"cure.field.forwarded": {"behind a proxy", "经过代理"},
	"cure.flag.client":     {"the client's `ADDRESS`", "客户端的地址 `ADDRESS`"},
	"cure.flag.program":    {"the `PROGRAM`: nginx, haproxy or nftables", "程序 `PROGRAM`：nginx、haproxy 或 nftables"},
	"cure.flag.forwarded":  {"the client comes through a proxy, which names it in X-Forwarded-For", "客户端经过代理，其地址在 X-Forwarded-For 中"},

	"cure.block.put.nginx":      {"Put it at the top of the site's server block, then run: nginx -t && nginx -s reload", "放在站点 server 块的开头，然后运行：nginx -t && nginx -s reload"},
	"cure.block.put.haproxy":    {"Put it before the frontend's other http-request rules, check the file with haproxy -c -f, and reload.", "放在 frontend 的其他 http-request 规则之前，用 haproxy -c -f 检查文件后重新加载。"},
	"cure.block.put.nftables":   {"Run it as root on the machine that visitors connect to. It closes ports 80 and 443 to this client, until the next boot.", "在访客直接连接的机器上以 root 运行。它对该客户端关闭 80 和 443 端口，重启后失效。"},
	"cure.block.back":           {"To take it off, delete the line and reload.", "如需解除，删除此行并重新加载。"},
	"cure.block.back.nftables":  {"To take it off, with every other line from here: {0}", "如需解除（连同此处给出的其他封禁）：{0}"},
	"cure.block.forwarded":      {"It goes behind your proxy, and matches X-Forwarded-For. If that header is forged, only the forger is refused.", "此行应放在代理之后，按 X-Forwarded-For 匹配。即使该头是伪造的，被拒绝的也只是伪造者。"},
	"cure.block.risk":           {"Look the address up: it may be a partner's, or your CDN's. Take the line off when the bot has gone, since addresses change hands.", "请先查一下该地址：它可能属于合作方或你的 CDN。地址会易主，爬虫离开后请解除封禁。"},
	"cure.block.risk.unchecked": {"Nothing has checked that no other visitors come through this address.", "尚未核实是否有其他访客经由该地址访问。"},

	"cure.block.no.client":   {"no access log shows one bot behind a fault; give the client's address", "访问日志未显示故障由单个爬虫造成；请给出客户端地址"},
	"cure.block.no.address":  {"only one public address can be blocked, and not a proxy's or a CDN's, which other visitors come through", "只能封禁单个公网地址，且不能是代理或 CDN 的地址，因为其他访客也经由它们访问"},
	"cure.block.no.packets":  {"this client comes through a proxy, and nftables sees only the proxy; choose nginx or haproxy", "该客户端经过代理，而 nftables 只能看到代理；请选择 nginx 或 haproxy"},
	"cure.block.no.redacted": {"the line holds the client's address, which --redact hides", "此行包含客户端地址，而 --redact 会隐藏它"},

	"out.block":                {"one client is behind it; to block it, put in nginx's server block: {0} | for HAProxy or nftables, and the way back: {1}", "故障由单个客户端造成；如需封禁，在 nginx 的 server 块中加入：{0} | HAProxy、nftables 的写法及解除方法：{1}"},
	"next.client":              {"Block its sender at the web server; --access-log names it.", "请在 Web 服务器上封禁来源；--access-log 可指出它。"},
	"next.limit":               {"Limit the rate of these requests at the web server.", "请在 Web 服务器上对这些请求限流。"},
	"next.deleter":             {"Stop the job or the writes that delete the key.", "请停止删除该键的任务或写入。"},
	"screen.key.other-program": {"HAProxy, nftables or another client", "换程序或客户端"},
})

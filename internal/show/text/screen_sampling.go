package text

// Sampled commands on the dashboard.
var _ = define(map[string]phrase{
	"screen.bind.sampling": {"Switch sampled commands on or off", "开启或关闭命令采样"},
	"screen.key.switch-on": {"switch on", "开启"},

	"screen.sampling.title":        {"Sample Redis's commands?", "对 Redis 的命令采样？"},
	"screen.sampling.shows":        {"Shows", "可见"},
	"screen.sampling.shows.what":   {"The hot keys, and each family's role, hit rate and reads saved.", "热点键，以及各键族的角色、命中率和节省的读取。"},
	"screen.sampling.costs":        {"Costs", "开销"},
	"screen.sampling.costs.what":   {"Up to 2% of a Redis core. A busy Redis is heard in slices.", "最多占用 Redis 一个核的 2%。繁忙时只分段监听。"},
	"screen.sampling.exposes":      {"Exposes", "暴露"},
	"screen.sampling.exposes.what": {"Cached values cross the link to Redis and pass through this process, which drops them. None is shown or stored.", "缓存值会经过与 Redis 之间的链路和本进程，随即被丢弃，不会显示或保存。"},
	"screen.sampling.needs":        {"Needs", "需要"},
	"screen.sampling.needs.what":   {"+monitor +reset on the account, and spare memory in Redis.", "账号具有 +monitor +reset 权限，且 Redis 有空余内存。"},

	"screen.sampling":         {"sampling", "采样"},
	"screen.sampling.started": {"Sampling commands. L switches it off.", "已开启命令采样。按 L 关闭。"},
	"screen.sampling.stopped": {"Commands are no longer sampled.", "已关闭命令采样。"},
	"screen.sampling.offer":   {"samples commands: hot keys, and each family's hit rate and reads saved.", "对命令采样，查看热点键及各键族的命中率和节省的读取。"},
	"screen.sampling.heard":   {"over {0}; {1} of the time is heard", "最近 {0}；监听了 {1} 的时间"},
	"screen.sampling.none":    {"No key has been heard to be read often.", "没有监听到被频繁读取的键。"},

	"screen.keys.lasting":       {"no TTL", "无 TTL"},
	"screen.keys.use":           {"What each family earns", "各键族的收益"},
	"screen.keys.use.busiest":   {"{0} of {1}; {2}", "{1} 个中的 {0} 个；{2}"},
	"screen.keys.use.unfilled":  {"an unfilled miss counts as a hit", "未回填的未命中会被算作命中"},
	"screen.keys.unpaired":      {"Lone reads and writes", "不成对的读写"},
	"screen.keys.unpaired.hits": {"a lone read may have been a hit", "单独的一次读取也可能是命中"},
	"screen.keys.stampedes":     {"Read by many, then written by many", "先被大量读取、再被大量写入的键"},
	"screen.keys.as-heard":      {"as far as heard", "仅计监听到的"},
	"screen.keys.removals":      {"Flushed or deleted in bulk", "清空与批量删除"},

	"screen.col.rebuilt-in": {"Rebuilt in", "重建用时"},
	"screen.col.saved":      {"DB reads saved", "节省的 DB 读"},
	"screen.col.unasked":    {"Written, not read first", "未读先写"},
	"screen.col.unfilled":   {"Read once, not filled", "读一次且未回填"},
})

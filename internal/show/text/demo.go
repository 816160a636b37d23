package text

var _ = define(map[string]phrase{
	"demo.penetration":         {"requests for random ids that do not exist", "请求随机的不存在 id"},
	"demo.penetration-few":     {"requests for the same few absent ids", "反复请求少数不存在的 id"},
	"demo.breakdown":           {"the hot key expires; its rebuilds get stuck", "热点 key 过期，重建迟迟无法完成"},
	"demo.breakdown-recurring": {"the hot key expires every few seconds", "热点 key 每隔几秒过期一次"},
	"demo.mass-expiry":         {"most keys are set to expire together", "大量 key 将同时过期"},
	"demo.flush":               {"someone flushes the cache", "缓存被清空"},
	"demo.redis-down":          {"Redis dies", "Redis 宕机"},
	"demo.textbook":            {"a lost hot key and absent ids at once", "热点 key 丢失，同时请求不存在的 id"},
	"demo.slow-query":          {"slow reports pile up; the cache is fine", "慢查询堆积，缓存正常"},
	"demo.ordinary-day":        {"an ordinary day, with things worth fixing", "平常的一天，有些问题值得修复"},

	"demo.calm":    {"the shop is calm", "商店运行平稳"},
	"demo.next":    {"in {1}: {0}", "{1}后：{0}"},
	"demo.playing": {"playing: {0}", "正在演示：{0}"},
	"demo.touring": {"for {1} more: {0}", "还剩 {1}：{0}"},
	"demo.failed":  {"the demo has stopped: {0}; quit and start it again", "演示已停止：{0}；请退出后重新启动"},

	"demo.starting": {"Starting a throwaway Redis and MySQL for the sample shop…", "正在为示例商店启动临时的 Redis 和 MySQL…"},
	"demo.replayed": {"That was a replay of a recorded demo, since {0}.", "以上是演示录像的回放，原因：{0}。"},
})

package text

// What MySQL would get without the cache: in the audit, and in the Keys view.
var _ = define(map[string]phrase{
	"no-cache.summary":   {"Without Redis, MySQL would get about {0} reads/s, against {1} in the last minute. The most it was seen to serve in the last {3} is {2}.", "若没有 Redis，MySQL 每秒约有 {0} 次读取，最近一分钟平均为 {1} 次。最近 {3} 内观察到它每秒最多处理过 {2} 次。"},
	"no-cache.measured":  {"This can be off by several times: it turns {0} hits/s into misses, at the {1} {1|read|reads} that a miss costs now.", "该估算可能相差数倍：它把每秒 {0} 次命中都算作未命中，并按当前每次未命中 {1} 次读取计算。"},
	"no-cache.assumed":   {"This can be off by several times: it turns {0} hits/s into misses, and assumes one read for each.", "该估算可能相差数倍：它把每秒 {0} 次命中都算作未命中，并假定每次引起一次读取。"},
	"no-cache.col":       {"If lost", "若丢失"},
	"no-cache.extra":     {"+{0}/s", "+{0}/s"},
	"no-cache.legend":    {"“If lost” is a family's part of that, guessed mainly from its number of keys.", "“若丢失”是各键族在其中所占的部分，主要按键的数量推测。"},
	"no-cache.family":    {"{0} +{1}/s", "{0} +{1}/s"},
	"no-cache.audit":     {"{0} {1}", "{0}{1}"},
	"no-cache.families":  {"{0} Losing one family, guessed mainly from its number of keys: {1}.", "{0}单个键族丢失时（主要按键的数量推测）：{1}。"},
	"no-cache.fix":       {"That is more than MySQL has been seen to serve, which need not be its limit. Load-test it at that rate, or cap the reads: cachetriage fix code breaker", "这超过了观察到的 MySQL 最高负载，但那未必是它的上限。请按此速率压测，或限制读取：cachetriage fix code breaker"},
	"no-cache.brief.fix": {"MySQL was not watched for long enough to know what it can serve. Load-test it at that rate while cachetriage watch runs, and audit again.", "对 MySQL 的观察时间太短，无法得知它能承受多少。请在 cachetriage watch 运行期间按此速率压测，然后再次检查。"},
	"no-cache.idle":      {"Redis served too few hits to estimate from.", "Redis 的命中太少，无法估算。"},
	"no-cache.idle.fix":  {"Run the audit under load.", "请在有负载时检查。"},
})

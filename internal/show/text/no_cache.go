package text

// What MySQL would get without the cache, in the audit.
var _ = define(map[string]phrase{
	"no-cache.summary":       {"Without the cache MySQL would get about {0} reads/s in place of {1}, if each hit saves one read ({2}). The most it was seen to serve in the last {3} is {4}.", "若每次命中节省一次读取（{2}），没有缓存时 MySQL 每秒的读取将从 {1} 次增至约 {0} 次。最近 {3} 内观察到它每秒最多处理过 {4} 次。"},
	"no-cache.unsampled":     {"Only sampled commands show which hits save MySQL a read.", "只有命令采样才能看出哪些命中为 MySQL 节省了读取。"},
	"no-cache.unsampled.fix": {"Add --sample-commands --for 1m.", "请加上 --sample-commands --for 1m。"},
	"no-cache.idle":          {"Too few hits were heard to estimate from.", "监听到的命中太少，无法估算。"},
	"no-cache.idle.fix":      {"Run the audit under load, with --for 1m.", "请在有负载时用 --for 1m 检查。"},
	"no-cache.family":        {"{0} +{1}/s", "{0} +{1}/s"},
	"no-cache.fix":           {"That is more than MySQL has been seen to serve, which need not be its limit. Load-test it at that rate, or cap the reads: cachetriage fix code breaker", "这超过了观察到的 MySQL 最高负载，但那未必是它的上限。请按此速率压测，或限制读取：cachetriage fix code breaker"},
	"no-cache.brief.fix":     {"MySQL was not watched for long enough to know what it can serve. Load-test it at that rate while cachetriage watch runs, and audit again.", "对 MySQL 的观察时间太短，无法得知它能承受多少。请在 cachetriage watch 运行期间按此速率压测，然后再次检查。"},
})

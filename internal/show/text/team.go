package text

var _ = define(map[string]phrase{
	"team.unknown": {"the collector is of an older release, which cannot do that", "采集进程的版本较旧，不支持此操作"},
})

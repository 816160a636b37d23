package text

var _ = define(map[string]phrase{
	"session.trouble": {"cachetriage itself: {0}", "cachetriage 自身：{0}"},
	"why.crashed":     {"a fault in cachetriage kept it from judging this poll", "cachetriage 自身出错，本次轮询未能判断"},
})

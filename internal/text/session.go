package text

var _ = define(map[string]phrase{
	"session.trouble": {"cachetriage itself: {0}", "cachetriage 自身：{0}"},
})

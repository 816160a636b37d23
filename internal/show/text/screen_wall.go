package text

// The wall of stacks.
var _ = define(map[string]phrase{
	"wall.stacks":         {"{0} {0|stack|stacks}", "{0} 套服务"},
	"wall.to-fix":         {"{0} {0|thing|things} to fix", "{0} 项值得修复"},
	"wall.key.open":       {"open", "打开"},
	"wall.key.open-first": {"open the first", "打开第一套"},
	"wall.key.back":       {"all stacks", "全部服务"},
})

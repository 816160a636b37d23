package text

// The items of "Worth fixing".
var _ = define(map[string]phrase{
	"advice.dismissed": {"advice {0} dismissed", "已忽略建议 {0}"},
	"advice.restored":  {"advice {0} restored", "已恢复建议 {0}"},
})

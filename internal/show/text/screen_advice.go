package text

// "Worth fixing" on the dashboard, in the audit and in a report. The items' own sentences are in advice.go.
var _ = define(map[string]phrase{
	"screen.advice.untried": {
		"Not known yet: {0} expires in {1}, and no rebuild of it has been heard. Without a lock, about {2} requests pile up for each second that one takes; cachetriage drill can try it.",
		"尚不确定：{0} 将在 {1} 后过期，还未观察到它的重建。若没有锁，重建每持续一秒就会堆积约 {2} 个请求；可用 cachetriage drill 验证。",
	},

	"screen.tab.advice":   {"To fix", "建议"},
	"screen.bind.dismiss": {"In To fix: dismiss the selected item, or restore it", "在“建议”中：忽略或恢复所选条目"},
	"screen.key.dismiss":  {"dismiss", "忽略"},
	"screen.key.restore":  {"restore", "恢复"},
	"screen.key.evidence": {"why and how", "依据与做法"},

	"screen.advice":           {"Worth fixing", "值得修复"},
	"screen.advice.saves":     {"and what that saves", "及其收益"},
	"screen.advice.sample":    {"samples commands, to find unread keys and more stampedes too.", "对命令采样，还可发现无人读取的键和更多击穿。"},
	"screen.advice.unsampled": {"Sampled commands would find unread keys and more stampedes too.", "命令采样还可发现无人读取的键和更多击穿。"},
	"screen.advice.due":       {"In {0}: ", "{0}后："},
	"screen.advice.fix":       {"Fix:", "做法："},
	"screen.advice.dismissed": {"dismissed", "已忽略"},

	"worth.early":     {"Too early to say: it takes a few minutes of calm traffic.", "尚无法判断：需要观察几分钟的平稳流量。"},
	"worth.none":      {"Nothing was found in {0} of calm traffic.", "在 {0} 的平稳流量中没有发现问题。"},
	"worth.none.else": {"Nothing but {0} dismissed {0|item|items}.", "除 {0} 条已忽略的建议外没有其他问题。"},
	"worth.saves":     {"Saves: {0}", "可节省：{0}"},
})

package text

// The commands that an item of advice prints.
var _ = define(map[string]phrase{
	"cure.chore.title": {"Commands for {0}", "处理 {0} 的命令"},
	"cure.chore.reads": {
		"As printed, these only look. Each line that changes something is a comment, for you to run once you agree.",
		"照原样执行只会查看。会做修改的行都已注释，确认后再自行执行。",
	},
	"cure.chore.no": {
		"The family's name has characters that cannot be pasted into a shell.",
		"键族名称含有无法粘贴到 shell 的字符。",
	},
})

package themes

// Glyphs are the symbols of the screen. Each takes one cell.
type Glyphs struct {
	Yes, No, Maybe, Partly string // for, against, unknown, in part
	Up, Down, Waiting      string // a server
	Alarm, Pointer         string
	Mark, Cure             string // on a chart
	Bar, Dot, Cut          string // beside a finding; between phrases; where text is cut short
	Above, Below           string // there is more to scroll to
	Left, Right            string
	Rule, Wall, Tick       string
	Dashed                 string // a chart's upright line at a mark
	Corners                [4]string
	Shade                  bool   // whether to shade between a curve and its usual level
	Done, ToDo             string // a progress bar
	Levels                 []rune // a sparkline's heights, lowest first
}

var unicodeGlyphs = Glyphs{
	Yes: "✓", No: "✗", Maybe: "?", Partly: "~",
	Up: "●", Down: "✗", Waiting: "○",
	Alarm: "!", Pointer: "▸",
	Mark: "▼", Cure: "◆",
	Bar: "▌", Dot: "·", Cut: "…",
	Above: "↑", Below: "↓", Left: "←", Right: "→",
	Rule: "─", Wall: "│", Tick: "┤", Dashed: "┊", Shade: true,
	Corners: [4]string{"╭", "╮", "╰", "╯"},
	Done:    "━", ToDo: "─",
	Levels: []rune("▁▂▃▄▅▆▇█"),
}

var asciiGlyphs = Glyphs{
	Yes: "+", No: "x", Maybe: "?", Partly: "~",
	Up: "*", Down: "x", Waiting: "o",
	Alarm: "!", Pointer: ">",
	Mark: "^", Cure: "+",
	Bar: "|", Dot: "-", Cut: "~",
	Above: "^", Below: "v", Left: "<", Right: ">",
	Rule: "-", Wall: "|", Tick: "+", Dashed: ":",
	Corners: [4]string{"+", "+", "+", "+"},
	Done:    "#", ToDo: "-",
	Levels: []rune("_.-=+*%#"),
}

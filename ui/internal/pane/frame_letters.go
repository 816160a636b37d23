package pane

import (
	"strings"

	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

const letterHeight = 5

// letters holds the rows of dots of each character in a state, a kind or the name of a stack.
var letters = map[rune]string{
	'A': ".##. #..# #### #..# #..#",
	'B': "###. #..# ###. #..# ###.",
	'C': ".### #... #... #... .###",
	'D': "###. #..# #..# #..# ###.",
	'E': "#### #... ###. #... ####",
	'F': "#### #... ###. #... #...",
	'G': ".### #... #.## #..# .###",
	'H': "#..# #..# #### #..# #..#",
	'I': "### .#. .#. .#. ###",
	'J': "...# ...# ...# #..# .##.",
	'K': "#..# #.#. ##.. #.#. #..#",
	'L': "#... #... #... #... ####",
	'M': "#...# ##.## #.#.# #...# #...#",
	'N': "#...# ##..# #.#.# #..## #...#",
	'O': ".##. #..# #..# #..# .##.",
	'P': "###. #..# ###. #... #...",
	'Q': ".##.. #..#. #..#. #.##. .##.#",
	'R': "###. #..# ###. #.#. #..#",
	'S': ".### #... .##. ...# ###.",
	'T': "##### ..#.. ..#.. ..#.. ..#..",
	'U': "#..# #..# #..# #..# .##.",
	'V': "#...# #...# #...# .#.#. ..#..",
	'W': "#...# #...# #.#.# ##.## #...#",
	'X': "#...# .#.#. ..#.. .#.#. #...#",
	'Y': "#...# .#.#. ..#.. ..#.. ..#..",
	'Z': "#### ...# .##. #... ####",
	'0': "### #.# #.# #.# ###",
	'1': ".#. ##. .#. .#. ###",
	'2': "### ..# ### #.. ###",
	'3': "### ..# .## ..# ###",
	'4': "#.# #.# ### ..# ..#",
	'5': "### #.. ### ..# ###",
	'6': "### #.. ### #.# ###",
	'7': "### ..# ..# ..# ..#",
	'8': "### #.# ### #.# ###",
	'9': "### #.# ### ..# ###",
	'-': "... ... ### ... ...",
	'_': "... ... ... ... ###",
	'.': ". . . . #",
	'+': "... .#. ### .#. ...",
	':': ".. #. .. #. ..",
	' ': ". . . . .",
}

// dots spells word, a row to a string.
func dots(word string) (rows [letterHeight]string) {
	for _, r := range word {
		for y, row := range strings.Fields(letters[r]) {
			rows[y] += row + "."
		}
	}
	return rows
}

func canSpell(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return letters[r] == "" })
}

func lettersWidth(word string) int { return len(dots(word)[0]) }

// drawLetters draws word on a fill, two dots to a cell where there are half blocks, and returns the room to its right.
func drawLetters(b grid.Box, word string, scale int, ascii bool, fill themes.Role) grid.Box {
	rows := dots(word)
	margin := (2*b.H - letterHeight*scale) / 2 // in half cells
	if ascii {
		margin = 1
	}
	on := func(x, y int) int {
		y -= margin
		if y >= 0 && y/scale < letterHeight && rows[y/scale][x/scale] == '#' {
			return 1
		}
		return 0
	}
	width := len(rows[0]) * scale
	for y := range b.H {
		for x := range width {
			if ascii {
				b.Set(x, y, rune(" #"[on(x, y)]), fill)
			} else {
				b.Set(x, y, [...]rune{' ', '▀', '▄', '█'}[on(x, 2*y)+2*on(x, 2*y+1)], fill)
			}
		}
	}
	return b.Part(width, 0, b.W, b.H)
}

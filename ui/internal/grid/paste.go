package grid

// Paste copies another frame into b, which must be as wide.
func (b Box) Paste(from *Grid) {
	for y := range min(b.H, from.h) {
		copy(b.g.row(b.y + y)[b.x:b.x+b.W], from.row(y))
	}
}

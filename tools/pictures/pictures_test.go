package main

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"golang.org/x/image/font/basicfont"
)

func TestAFilmEndsOnWhatTheTerminalShows(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	const script = `trap 'exit 0' TERM; printf calm; read -r key; printf '\033[H\033[48;2;200;0;0malarm'; while :; do sleep 0.1; done`
	terminal, err := startOnTerminal(exec.Command("sh", "-c", script), 10, 3)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.stop() //nolint:errcheck // Only the pictures are under test.
	face := basicfont.Face7x13
	shot := &take{terminal: terminal, painter: newPainter(&fonts{face, face, face}), film: &film{}}
	for _, words := range []string{"calm", "alarm"} {
		if err := shot.await(ctx, words); err != nil {
			t.Fatal(err)
		}
		if err := terminal.press(enter); err != nil {
			t.Fatal(err)
		}
	}

	data, err := shot.film.encode()
	if err != nil {
		t.Fatal(err)
	}
	played, err := gif.DecodeAll(bytes.NewReader(data))
	if err != nil || len(played.Image) < 2 {
		t.Fatalf("got %v, %v; want two frames or more", played, err)
	}
	bounds := shot.film.latest.Rect
	got, want := image.NewRGBA(bounds), image.NewRGBA(bounds)
	for _, frame := range played.Image {
		draw.Draw(got, bounds, frame, image.Point{}, draw.Over)
	}
	draw.Draw(want, bounds, shot.film.latest, image.Point{}, draw.Src)
	if !bytes.Equal(got.Pix, want.Pix) {
		t.Error("the frames do not add up to the last picture")
	}
	if ground := got.RGBAAt(margin, margin); ground != (color.RGBA{200, 0, 0, 255}) {
		t.Errorf("the first cell's ground is %v, want the red that was asked for", ground)
	}
}

func TestAChineseTitleStaysOffTheScreen(t *testing.T) {
	output := []byte("a\x1b]2;故障 - DEMO\a\x1b[mb")
	for cut := range output {
		shown := &terminal{screen: vt.NewEmulator(20, 1)}
		for _, part := range [][]byte{output[:cut], output[cut:]} {
			if _, err := shown.Write(part); err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.TrimSpace(shown.text()); got != "ab" {
			t.Errorf("cut at %d: got %q", cut, got)
		}
	}
}

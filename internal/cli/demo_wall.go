package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/watch/record"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui"
)

// showDemoWall replays three moments of the demo's recording as three stacks, and so needs no server.
func showDemoWall(cmd *cobra.Command, printer text.Printer, theme themes.Theme) error {
	recording, err := record.FromBytes("the demo's recording", demo.Recording)
	if err != nil {
		return err
	}
	excerpts, err := demo.Wall(recording.Frames(time.Time{}, time.Time{}))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	var playing errgroup.Group
	var screens []ui.Options
	for _, e := range excerpts {
		archive := *recording
		archive.Name = e.Name
		player := session.NewPlayer(&archive, e.From, e.To, e.Start)
		player.Loop = true
		playing.Go(func() error { return player.Run(ctx) })
		screens = append(screens, ui.Options{
			Name: e.Name, Snapshots: player.Snapshots, Printer: printer, Theme: theme, Player: player, Input: cmd.InOrStdin(), Output: cmd.OutOrStdout(),
		})
	}
	err = ui.Run(ctx, screens...)
	stop()
	return errors.Join(err, playing.Wait())
}

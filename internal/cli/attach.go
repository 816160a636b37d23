package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/watch/share"
	"github.com/cachetriage/cachetriage/ui"
)

var errNothingToAttach = errors.New("nothing on this machine is watching; start cachetriage watch or the dashboard, or give a SOCKET")

func attachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attach [NAME or SOCKET]…",
		Short: "Look at what is already being watched, with no config and no password",
		Long: `attach opens the dashboard of the service, or of another dashboard, on this machine. It sends nothing to the servers.
Without a NAME it opens all that there are. With --list, or without a terminal, it lists them.`,
		Example: "  cachetriage attach\n  cachetriage attach shop\n  cachetriage attach ~/shop.sock",
		Args:    cobra.ArbitraryArgs,
		RunE:    runAttach,
	}
	cmd.Flags().Bool("list", false, "list what there is to attach to, and its sockets")
	return cmd
}

func runAttach(cmd *cobra.Command, args []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	printer, theme, err := loadDisplay(cfg)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("stack") {
		args = append(args, cfg.StackName())
	}
	folders := session.Folders(cfg)
	found, err := findSockets(folders, args)
	defer share.CloseLinks(found)
	if err != nil {
		return err
	}
	if list, _ := cmd.Flags().GetBool("list"); list || needTerminal(cmd) != nil {
		return listSockets(cmd.OutOrStdout(), printer, found)
	}
	opened := attachAll(cfg, folders, found, args)
	if len(opened) == 0 {
		return found[0].Err
	}
	return showOpened(cmd, opened, func(i int) ui.Options {
		return ui.Options{Name: cmp.Or(opened[i].Name(), "default"), Printer: printer, Theme: theme}
	})
}

// findSockets returns at least one, or an error.
func findSockets(folders share.Folders, args []string) (found []share.Socket, err error) {
	var near []share.Socket
	if len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool { return !isSocketPath(arg) }) {
		near = folders.All()
	}
	if len(args) == 0 && len(near) == 0 {
		return nil, errNothingToAttach
	}
	if len(args) == 0 {
		return near, nil
	}
	defer func() {
		share.CloseLinks(slices.DeleteFunc(near, func(s share.Socket) bool { return slices.Contains(found, s) }))
	}()
	for _, arg := range args {
		more, err := socketsCalled(arg, near)
		if err != nil {
			return found, err
		}
		found = append(found, more...)
	}
	return found, nil
}

// isSocketPath lets a stack's name hold a slash, as "eu/shop" does.
func isSocketPath(arg string) bool {
	info, err := os.Stat(arg)
	return err == nil && info.Mode()&os.ModeSocket != 0 || strings.HasSuffix(arg, ".sock") || strings.HasPrefix(arg, "/") || strings.HasPrefix(arg, "./")
}

func socketsCalled(arg string, near []share.Socket) ([]share.Socket, error) {
	if isSocketPath(arg) {
		link, err := share.Dial(arg)
		if err != nil {
			return nil, err
		}
		return []share.Socket{{Path: arg, Link: link}}, nil
	}
	called := slices.DeleteFunc(slices.Clone(near), func(s share.Socket) bool { return s.Link == nil || !strings.EqualFold(s.Link.Stack.Name, arg) })
	switch {
	case len(called) > 0:
		return called, nil
	case len(near) == 0:
		return nil, errNothingToAttach
	}
	there := lists.Map(near, func(s share.Socket) string {
		if s.Err != nil {
			return s.Err.Error()
		}
		return cmp.Or(s.Link.Stack.Name, s.Path)
	})
	return nil, fmt.Errorf("nothing of that name is being watched; there is: %s", strings.Join(there, ", "))
}

// attachAll opens each stack once, however many collectors it has. Sockets that were named may lead to different machines, so each stands alone.
func attachAll(cfg *config.Config, folders share.Folders, found []share.Socket, args []string) (opened []*session.Stack) {
	group := &session.Group{Stacks: len(found)}
	for _, s := range found {
		better := func(other share.Socket) bool {
			return other.Link != nil && !slices.Contains(args, other.Path) &&
				other.Link.Stack.Is(s.Link.Stack) && other.Link.Precedes(s.Link.Hello)
		}
		standsIn := func(other share.Socket) bool { return other.Link != nil && s.Serves(other.Link.Stack) }
		switch {
		case errors.Is(s.Err, share.ErrGone) && !slices.ContainsFunc(found, standsIn):
			opened = append(opened, session.Await(cfg, s, group))
		case s.Link == nil:
		case slices.Contains(args, s.Path):
			opened = append(opened, session.Attach(cfg, s.Link, share.Folders{}, group))
		case slices.ContainsFunc(found, better):
			s.Link.Close()
		default:
			opened = append(opened, session.Attach(cfg, s.Link, folders, group))
		}
	}
	return opened
}

// listSockets fails if none of them can be attached to.
func listSockets(out io.Writer, p text.Printer, found []share.Socket) error {
	if !slices.ContainsFunc(found, func(s share.Socket) bool { return s.Link != nil }) {
		return found[0].Err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join([]string{p.T("team.list.name"), p.T("team.list.owner"), p.T("team.list.socket"), p.T("team.list.servers")}, "\t"))
	for _, s := range found {
		row := []string{"-", "-", s.Path, strings.TrimLeft(strings.TrimPrefix(fmt.Sprint(s.Err), s.Path), ": ")}
		if l := s.Link; l != nil {
			row = []string{cmp.Or(l.Stack.Name, "-"), l.Owner, s.Path, strings.Join(l.Stack.Servers, ", ")}
		}
		_, _ = fmt.Fprintln(table, strings.Join(lists.Map(row, p.Words), "\t"))
	}
	return table.Flush()
}

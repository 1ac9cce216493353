package launcher

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/howdah-project/howdah/actions"
)

// Main is the howdah-launcher command, and returns its exit status.
func Main(catalog actions.Catalog) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	// Caught, not ignored, which programs would inherit. A dead engine must not end an attempt.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 0:
		err = servePipe(ctx, catalog, os.Stdin, os.Stdout)
	case len(args) == 1 && strings.HasPrefix(args[0], postingPrefix):
		err = serveContainer(ctx, catalog, args[0])
	default:
		fmt.Fprintln(os.Stderr, "howdah-launcher is not for running by hand: howdah starts it, to run a job's actions.")
		return 2
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "howdah-launcher:", err)
		return 1
	}
	return 0
}

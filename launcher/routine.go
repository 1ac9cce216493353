package launcher

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// runRoutine runs a main step that is written in Go.
func (a *attempt) runRoutine(ctx context.Context) error {
	out := output{attempt: a, captured: head{limit: a.spec.Main.CaptureLimit}}
	var readers sync.WaitGroup
	pipeTo := func(read func(io.Reader)) *io.PipeWriter {
		r, w := io.Pipe()
		readers.Go(func() { read(r) })
		return w
	}
	stdout, stderr := pipeTo(out.readStdout), pipeTo(out.readStderr)
	err := a.Catalog.Run(ctx, actions.Call{
		Work: &a.spec.Work, Cluster: a.Cluster, ID: a.dir.ChildTag(), Dir: a.workDir, Stdout: stdout, Stderr: stderr,
		Apply: func(ctx context.Context, block prepare.Block) error {
			return a.patiently(ctx, func() error {
				_, err := a.Catalog.Driver(a.Cluster, &a.spec.Work).Run(ctx, block, driver.Journal{}, unjournalled{blockRecorder{a, ctx}})
				return err
			})
		},
	})
	_, _ = stdout.Close(), stderr.Close()
	readers.Wait()
	switch last := out.tail.String(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		out.finish()
	case last == "":
		a.fail(actions.FailureOf(err))
	default:
		a.fail(actions.FailureOf(fmt.Errorf("%w: %s", err, last)))
	}
	return nil
}

// unjournalled leaves the attempt's journal to its prepare block.
type unjournalled struct{ blockRecorder }

func (unjournalled) Save(context.Context, driver.Journal) error { return nil }

// Package actiontest unit-tests one action, an action type or an action group. It
// runs the real launcher in the test's process, against a fake HDFS and a fake
// metastore.
package actiontest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/howdah-project/howdah/actions"
	fsgroup "github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// What the action under test knows of its job.
const (
	JobID      = "0000000-000000000000000-test-W"
	ActionName = "action"
	// AppDir is the application's folder on HDFS, where a relative <file> is sought.
	AppDir = "/app"
)

// Kit runs actions. Set its fields at any time between runs; its storage keeps
// what each run leaves.
type Kit struct {
	*Storage
	Catalog actions.Catalog
	// Properties are the job's.
	Properties map[string]string
	// Earlier is what expressions such as wf:actionData find of other nodes.
	Earlier map[string]workflows.NodeFacts
	// Policy is the operator's. AppDir is protected in any case.
	Policy fsgroup.Policy
	// Stub, if set, takes the place of the action's program, after prepare has run.
	// Otherwise the program really runs, on this machine, where it cannot reach the fakes.
	Stub func(*actions.Program) launcher.Result
}

// New returns a kit with the built-in catalog and empty storage, used as [dfstest.User].
func New() *Kit {
	return &Kit{
		Storage: NewStorage(dfstest.User), Catalog: actions.Builtin(),
		Properties: map[string]string{}, Earlier: map[string]workflows.NodeFacts{},
	}
}

// Result is how an action ended, and what it did.
type Result struct {
	launcher.Result
	// Events are the changes that the block made, as history records them.
	Events         []history.Event
	Stdout, Stderr string
}

// Describe evaluates an action and runs nothing. The XML is what stands inside
// <action>, such as "<fs>...</fs>"; an error gives its line.
func (k *Kit) Describe(ctx context.Context, xml string) (*actions.Work, error) {
	spec, err := k.spec(ctx, xml)
	return &spec.Work, err
}

// Preview is the dry run of an action's block.
func (k *Kit) Preview(ctx context.Context, xml string) ([]driver.Forecast, error) {
	work, err := k.Describe(ctx, xml)
	if err != nil {
		return nil, err
	}
	return k.Catalog.Driver(k.Cluster(), work).Preview(ctx, work.Block, driver.Journal{}), nil
}

// Run makes one attempt at an action, as the first of a new job. An action that
// fails is a [Result]; the error is for one that cannot be evaluated or started.
// As on a cluster, [dfs.ErrUnavailable] from a fake is waited out.
func (k *Kit) Run(ctx context.Context, xml string) (result Result, err error) {
	spec, err := k.spec(ctx, xml)
	if err != nil {
		return Result{}, err
	}
	temp, err := os.MkdirTemp("", "actiontest-")
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, launcher.RemoveTree(temp)) }()

	// The action directory is on the disk, out of sight of the fake's hooks and dumps.
	job := launcher.Assignment{
		Dir: dfs.LocalPath(temp).Join("action"), Attempt: launcher.Attempt{Number: 1}, Spool: launcher.Spool(filepath.Join(temp, "spool")),
	}
	l := &launcher.Launcher{Catalog: k.Catalog, Cluster: k.Cluster(), Scratch: filepath.Join(temp, "scratch")}
	defer func() { err = errors.Join(err, l.Close()) }()
	if k.Stub != nil {
		l.Stub = func(_ context.Context, spec *launcher.Spec, _ launcher.Attempt) launcher.Result {
			return k.Stub(spec.Main)
		}
	}
	dir, err := launcher.OpenDir(l.Cluster, job.Dir)
	if err == nil {
		err = dir.Write(ctx, spec)
	}
	if err == nil {
		result.Result, err = l.Run(ctx, job, func() {})
	}
	if err != nil {
		return Result{}, fmt.Errorf("launch the action: %w", err)
	}
	err = result.read(job.Spool)
	return result, err
}

func (r *Result) read(spool launcher.Spool) (err error) {
	for stream, text := range map[launcher.Stream]*string{launcher.Stdout: &r.Stdout, launcher.Stderr: &r.Stderr} {
		data, err := os.ReadFile(spool.Log(stream))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		*text = string(data)
	}
	follower := launcher.EventFollower{Spool: spool}
	defer follower.Close()
	r.Events, err = follower.Next()
	return err
}

package launcher

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// Tag is on every YARN application that Howdah starts, and on those that their programs do.
const Tag = "howdah"

const (
	// confFolder, in the working folder, is the program's HADOOP_CONF_DIR.
	confFolder = ".hadoop-conf"
	mapredSite = "mapred-site.xml"
)

// ChildTag is on the YARN applications that any attempt of the action starts.
func (d Dir) ChildTag() string {
	return fmt.Sprintf("%s-child-%.16x", Tag, sha256.Sum256([]byte(d.Path.String())))
}

// children returns the applications of all the action's attempts.
func (d Dir) children(ctx context.Context) ([]yarn.Application, error) {
	return d.yarn.Applications(ctx, yarn.Query{Tags: []string{d.ChildTag()}, User: d.user})
}

// stopChildren kills the action's applications, and returns once their containers
// are gone. A local attempt is asked about only if it may have started any, so that
// one which needs no YARN never waits for it.
func (d Dir) stopChildren(ctx context.Context, a Attempt, holder *Holder, waiting func(string)) error {
	if d.yarn == nil || holder == nil {
		return nil
	}
	if holder.Container.ID == "" {
		if may, err := dfs.Exists(ctx, d.fs, d.at(a.String(), parentFile)); err != nil || !may {
			return err
		}
	}
	// Those that have ended too: KILLED does not yet mean dead.
	children, err := d.children(ctx)
	if err != nil {
		return err
	}
	var stopping errgroup.Group
	stopping.SetLimit(fetchWorkers)
	for _, child := range children {
		if !child.Ended() {
			waiting("the child application " + child.ID + " is being killed")
		}
		stopping.Go(func() error { return d.yarn.Stop(ctx, child.ID) })
	}
	defer waiting("")
	return stopping.Wait()
}

// confDir is the program's HADOOP_CONF_DIR.
func (a *attempt) confDir() string {
	if a.Cluster.YARN == nil {
		return a.Cluster.ConfDir
	}
	return filepath.Join(a.workDir, confFolder)
}

// tagChildren gives the program site files that tag the jobs it starts, and sets
// parent once it may have started any. Call release once the program has ended.
func (a *attempt) tagChildren(parent *atomic.Bool) (release func() error, err error) {
	nothing := func() error { return nil }
	if a.Cluster.YARN == nil {
		return nothing, nil
	}
	program, folder := a.spec.Main, a.confDir()
	entries, err := os.ReadDir(a.Cluster.ConfDir)
	if err = errors.Join(err, os.Mkdir(folder, folderMode)); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if name := entry.Name(); name != mapredSite {
			err = errors.Join(err, os.Symlink(filepath.Join(a.Cluster.ConfDir, name), filepath.Join(folder, name)))
		}
	}
	site := filepath.Join(folder, mapredSite)
	if err = errors.Join(err, writeConf(site, a.Cluster.Conf, map[string]string{actions.TagsProperty: program.Conf[actions.TagsProperty]})); err != nil {
		return nil, err
	}
	mark := func() error {
		parent.Store(true)
		ctx := a.lasting
		return a.patiently(ctx, func() error { return a.dir.fs.MkdirAll(ctx, a.dir.at(a.name.String(), parentFile), folderMode) })
	}
	switch {
	case a.Container.ID != "":
		parent.Store(program.JVM != nil) // The runner, too, watches for a container's children.
		return nothing, nil
	case program.Children.Expected:
		return nothing, mark()
	}
	// No client submits a job without reading this file first.
	return onOpen(site, mark), nil
}

// onOpen calls f as soon as any process opens file, or at once if that cannot be
// watched. The function that it returns ends the watch, and gives f's error.
func onOpen(file string, f func() error) (stop func() error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		err = f()
		return func() error { return err }
	}
	events := os.NewFile(uintptr(fd), "inotify")
	watch, err := unix.InotifyAddWatch(fd, file, unix.IN_OPEN|unix.IN_ONESHOT)
	done := make(chan error, 1)
	go func() {
		defer events.Close()
		// The one event is the open or, if the watch is removed first, IN_IGNORED.
		event := make([]byte, unix.SizeofInotifyEvent)
		if err == nil {
			_, err = events.Read(event)
		}
		if err == nil && binary.NativeEndian.Uint32(event[4:])&unix.IN_OPEN == 0 {
			done <- nil
		} else {
			done <- f()
		}
	}()
	return func() error {
		if raw, err := events.SyscallConn(); err == nil {
			// It fails if the watch has fired.
			_ = raw.Control(func(fd uintptr) { _, _ = unix.InotifyRmWatch(int(fd), uint32(watch)) })
		}
		return <-done
	}
}

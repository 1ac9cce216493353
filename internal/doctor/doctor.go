// Package doctor checks Howdah's settings against this machine and the cluster,
// and says what to fix. It changes nothing, but for probe files that it removes.
package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop"
)

// Status is a check's verdict.
type Status string

// The verdicts.
const (
	OK Status = "ok"
	// Warning is for what lets jobs run, but may surprise.
	Warning Status = "warning"
	// Failed is for what stops jobs.
	Failed Status = "failed"
	// Skipped is for what does not apply, or cannot be checked.
	Skipped Status = "skipped"
)

// Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	// Detail says what was found, and Fix what to do if Detail does not.
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report lists findings in a fixed order. Checks that need a service which failed are left out.
type Report []Finding

// Count returns how many findings have a status.
func (r Report) Count(status Status) (n int) {
	for _, finding := range r {
		if finding.Status == status {
			n++
		}
	}
	return n
}

// Options are the settings to check.
type Options struct {
	// Home is the state folder, and Launcher the path of that binary.
	Home, Launcher string
	// ConfDir holds the site files; "" means that there is no cluster.
	ConfDir, User string
	// Runner is local, yarn or mapreduce.
	Runner string
	// Queue is where launchers go; "" is the site's choice.
	Queue string
	// Sandbox, if set, stands in for the cluster, which is then not checked.
	Sandbox string
	// Timeout bounds the checks of each service; 0 is 15 s.
	Timeout time.Duration
}

func (o Options) onCluster() bool { return o.Runner == "yarn" || o.Runner == "mapreduce" }

// Run makes every check, those of different services side by side.
func Run(ctx context.Context, o Options) Report {
	report := Report{named("state folder", stateFolder(o.Home)), named("launcher", launcher(o))}
	files, site := siteFiles(o)
	report = append(report, named("site files", files))
	if files.Status != OK {
		return report
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.Timeout, 15*time.Second))
	defer cancel()
	services := []func(context.Context, Options, hadoop.Conf) Report{checkFileSystem, checkMetastore, checkYARN}
	reports := make([]Report, len(services))
	var running sync.WaitGroup
	for i, check := range services {
		running.Go(func() { reports[i] = check(ctx, o, site) })
	}
	running.Wait()
	return append(report, slices.Concat(reports...)...)
}

func siteFiles(o Options) (Finding, hadoop.Conf) {
	const setDir = "set HADOOP_CONF_DIR to the folder of the cluster's core-site.xml and yarn-site.xml"
	site, err := hadoop.LoadConf(o.ConfDir)
	if err == nil {
		_, err = hadoop.NewSite(site)
	}
	properties := 0
	for range site.All() {
		properties++
	}
	switch {
	case o.Sandbox != "":
		return found(Skipped, "the sandbox %s stands in for the cluster", o.Sandbox), site
	case err != nil:
		return failure(err), site
	case o.ConfDir == "" && o.onCluster():
		return found(Failed, "the %s runner needs a cluster, and none is set", o.Runner).fix(setDir), site
	case o.ConfDir == "":
		return found(Skipped, "HADOOP_CONF_DIR is not set, so jobs use the local disk unless they name a cluster"), site
	case properties == 0:
		return found(Failed, "%s holds no site file with a property in it", o.ConfDir).fix(setDir), site
	}
	return found(OK, "%d properties in %s", properties, o.ConfDir), site
}

// probe checks that a file can be made, read and removed in dir.
func probe(ctx context.Context, fsys dfs.FS, dir string) error {
	name := path.Join(dir, ".howdah-doctor-"+rand.Text())
	err := dfs.WriteFile(ctx, fsys, name, []byte("probe"), 0o600)
	if err == nil {
		_, err = dfs.ReadFile(ctx, fsys, name, 1<<10)
	}
	if errors.Is(err, fs.ErrPermission) {
		return err
	}
	// A write that ran out of time may have made the file.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return cmp.Or(err, fsys.RemoveAll(ctx, name))
}

func found(status Status, format string, args ...any) Finding {
	return Finding{Status: status, Detail: fmt.Sprintf(format, args...)}
}

func failure(err error) Finding {
	if errors.Is(err, context.DeadlineExceeded) {
		return found(Failed, "no answer in time").fix("check that it is running, and that no firewall drops the connection")
	}
	return found(Failed, "%v", err)
}

func (f Finding) fix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// matters turns a failure into a warning unless it is of something that the settings use.
func (f Finding) matters(used bool) Finding {
	if f.Status == Failed && !used {
		f.Status = Warning
	}
	return f
}

func named(check string, f Finding) Finding {
	f.Check = check
	return f
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/tasklogs"
	"github.com/howdah-project/howdah/launcher"
)

const (
	// keepLimit is the longest that an attempt's end waits for its failed children's logs.
	keepLimit = 30 * time.Second
	// maxKept bounds the failed children of one attempt whose logs are kept.
	maxKept = 5
)

// ClusterLogs returns the logs of the applications on a site's cluster.
func (e *Engine) ClusterLogs(site actions.Site) (tasklogs.Cluster, error) {
	if logs, ok := e.clusterLogs.Load(site); ok {
		return logs.(tasklogs.Cluster), nil
	}
	cluster, err := e.Cluster(site)
	if err != nil {
		return tasklogs.Cluster{}, err
	}
	if cluster.YARN == nil {
		return tasklogs.Cluster{}, fmt.Errorf("%w: an application's are on a cluster; set HADOOP_CONF_DIR to site files that name its ResourceManager, and use no sandbox", tasklogs.ErrGone)
	}
	logs, err := tasklogs.NewCluster(cluster.YARN, cluster.Conf, site.User)
	if err == nil {
		e.clusterLogs.Store(site, logs)
	}
	return logs, err
}

// KeptLogs is the folder for the logs of an attempt's failed child. It goes when the attempt's own logs do.
func (e *Engine) KeptLogs(job string, attempt *store.Attempt, application string) string {
	return filepath.Join(e.Home.Spool(job, attempt.Action, attempt.Number), "children", application)
}

// keepChildLogs copies the logs of the attempt's failed children, and records the lines
// that explain them. It comes before the attempt is settled, so a crash does not skip it.
func (a *attempt) keepChildLogs(result launcher.Result) {
	children := union(union(a.record.Placement.Children, a.children), union(a.progress.Children, result.Children))
	if len(children) == 0 || result.Outcome == launcher.Killed {
		return
	}
	j := a.job
	ctx, cancel := context.WithTimeout(j.work, keepLimit)
	defer cancel()
	var causes []store.Cause
	cluster, failure := j.engine.ClusterLogs(j.app.Site)
	if failure != nil {
		children = nil
	}
	for kept := 0; len(children) > 0 && kept < maxKept; children = children[1:] {
		child, err := cluster.Describe(ctx, children[0])
		if err != nil {
			failure = err
			break
		}
		if child.FinalStatus != yarn.Failed {
			continue
		}
		kept++
		logs := tasklogs.Application{Cluster: cluster, ID: child.ID, Owner: j.app.Site.User, Secrets: a.task.Secrets, Kept: j.engine.KeptLogs(j.ID, &a.record, child.ID)}
		excerpts, err := logs.Keep(ctx)
		for _, excerpt := range excerpts {
			causes = append(causes, store.Cause(excerpt))
		}
		failure = errors.Join(failure, err)
	}
	if failure != nil && result.Outcome != launcher.Succeeded {
		causes = append(causes, store.Cause{Source: "not all logs of its children could be kept", Text: a.task.Secrets.Hide(failure.Error())})
	}
	if len(causes) > 0 {
		j.mail.leave(a.change(func(record *store.Attempt) { record.Causes = causes }))
	}
}

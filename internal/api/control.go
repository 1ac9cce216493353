package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

func controlJob(c *call) error {
	if store.KindOf(c.id()) != workflows.KindWorkflow {
		return c.controlSchedule()
	}
	switch action := c.query.Get("action"); engine.Command(action) {
	case "":
		return invalid(codeMissingParameter, "the parameter action is missing")
	case "rerun":
		c.facts = append(c.facts, "action", action)
		return rerunConfiguration(c)
	case engine.Start, engine.Suspend, engine.Resume, engine.Kill:
		c.facts = append(c.facts, "action", action)
		if err := c.Control(c.ctx, c.id(), engine.Command(action)); err != nil {
			return err
		}
		c.settle(engine.Command(action), c.id())
		return nil
	default:
		return unserved(fmt.Sprintf("action=%q", action), "a workflow job takes start, suspend, resume, kill and rerun")
	}
}

// killGrace is how long a kill's reply waits for the job to end, since scripts look
// for KILLED straight afterwards. The kill is durable before that, and holds either way.
const killGrace = 5 * time.Second

func (c *call) settle(command engine.Command, ids ...string) {
	if command == engine.Kill {
		ctx, cancel := context.WithTimeout(c.ctx, killGrace)
		defer cancel()
		for _, id := range ids {
			_ = c.Wait(ctx, id)
		}
	}
}

// bulkWidth is how many commands of a bulk action share a write to the store.
const bulkWidth = 32

// controlJobs is Oozie's bulk action, on one page of a list. It passes over the jobs
// that the command does not apply to, and replies with the page as it is afterwards.
func controlJobs(c *call) error {
	command := engine.Command(c.query.Get("action"))
	if command != engine.Kill && command != engine.Suspend && command != engine.Resume {
		return invalid(codeParameterValue, "action is kill, suspend or resume, not %q", command)
	}
	terms, err := splitFilter(c.query.Get("filter"))
	if err != nil {
		return err
	}
	filter, err := ReadFilter(terms)
	if err != nil {
		return err
	}
	// A script's variable that came out empty must not reach everybody's jobs.
	if !narrows(filter) {
		return invalid(codeFilter, "a bulk %s needs a filter that chooses jobs, such as status=RUNNING", command)
	}
	kind, page, err := c.listing()
	if err != nil {
		return err
	} else if kind != workflows.KindWorkflow {
		return c.controlSchedules(kind, command, filter, page)
	}
	list, err := c.Jobs(c.ctx, filter, page)
	if err != nil {
		return err
	}
	ids := make([]string, len(list.Workflows))
	var pool errgroup.Group
	pool.SetLimit(bulkWidth)
	for i, job := range list.Workflows {
		ids[i] = job.ID
		pool.Go(func() error {
			if err := c.Control(c.ctx, job.ID, command); !errors.Is(err, engine.ErrState) && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			return nil
		})
	}
	c.facts = append(c.facts, "action", command, "jobs", ids)
	if err := pool.Wait(); err != nil {
		return err
	}
	c.settle(command, ids...)
	for i, id := range ids {
		if job, err := c.Record(c.ctx, id); err == nil {
			list.Workflows[i] = view.Summary(job)
		}
	}
	return c.replyList(list)
}

// Restoration is the reply to a restore.
type Restoration struct {
	Paths []view.Restored `json:"paths"`
	// Error says what stopped a restore after it had begun.
	Error *Error `json:"error,omitempty"`
}

func restore(c *call) error {
	// It may move much, and one that has begun is better finished than abandoned.
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Time{})
	paths, err := c.Restore(context.WithoutCancel(c.ctx), c.id(), c.query.Get("action"))
	c.extendDeadlines()
	reply := Restoration{Paths: append([]view.Restored{}, paths...)}
	if err != nil && len(paths) == 0 {
		return err
	} else if err != nil {
		reply.Error = describe(err)
	}
	return c.reply(http.StatusOK, reply)
}

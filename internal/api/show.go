package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// logs says which events each of Oozie's logs has.
var logs = map[string]func(history.Event) bool{
	"log": func(history.Event) bool { return true }, "errorlog": view.Troubled, "auditlog": view.Audited,
}

func showJob(c *call) error {
	id, node, _ := strings.Cut(c.id(), "@")
	if store.KindOf(id) != workflows.KindWorkflow {
		return c.showSchedule(id, node)
	}
	switch show := cmp.Or(c.query.Get("show"), "info"); show {
	case "info":
		return c.showInfo(id, node)
	case "status":
		return c.showStatus(id, node)
	case "definition":
		xml, err := c.Definition(c.ctx, id)
		if err == nil {
			_, err = c.stream(typeXML).Write(xml)
		}
		return err
	case "log", "errorlog", "auditlog":
		return c.showLog(id, node, logs[show])
	default:
		return unserved(fmt.Sprintf("show=%q", show), "a workflow job has info, status, definition, log, errorlog and auditlog")
	}
}

func (c *call) showInfo(id, node string) error {
	if node != "" {
		action, err := c.action(id, node)
		if err != nil {
			return err
		}
		return c.reply(http.StatusOK, action)
	}
	page, err := c.page()
	if err != nil {
		return err
	}
	job, err := c.Job(c.ctx, id)
	if err != nil {
		return err
	}
	job.Actions = job.Actions[min(page.Offset, len(job.Actions)):]
	if page.Limit > 0 {
		job.Actions = job.Actions[:min(page.Limit, len(job.Actions))]
	}
	job.ShowIn(c.zone())
	return c.reply(http.StatusOK, job)
}

func (c *call) action(id, node string) (*view.Action, error) {
	job, err := c.Job(c.ctx, id)
	if err != nil {
		return nil, err
	}
	job.ShowIn(c.zone())
	i := slices.IndexFunc(job.Actions, func(a view.Action) bool { return a.Name == node })
	if i < 0 {
		return nil, invalid(codeNoAction, "%s has not entered a node %q", id, node)
	}
	return &job.Actions[i], nil
}

func (c *call) showStatus(id, node string) error {
	if node != "" {
		action, err := c.action(id, node)
		if err != nil {
			return err
		}
		return c.reply(http.StatusOK, map[string]store.ActionStatus{"status": action.Status})
	}
	job, err := c.Record(c.ctx, id)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, map[string]store.JobStatus{"status": job.Status})
}

func (c *call) showLog(id, node string, wanted func(history.Event) bool) error {
	if c.query.Get("logfilter") != "" {
		return unserved("logfilter", "a job's log is short enough to search whole")
	}
	out := c.stream(typeText + charset)
	for event, err := range c.History(c.ctx, id, 0) {
		if err == nil && wanted(event) && (node == "" || node == event.Action) {
			_, err = fmt.Fprintln(out, view.LogLine(event))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func showHistory(c *call) error {
	after, err := c.number("after")
	if err != nil {
		return err
	}
	lines := history.NewJSONWriter(c.stream(typeLines))
	for event, err := range c.History(c.ctx, c.id(), int64(after)) {
		if err == nil {
			err = lines.Write(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func showAttemptLog(c *call) error {
	offset, err := c.number("offset")
	if err != nil {
		return err
	}
	attempt, err := strconv.Atoi(c.request.PathValue("attempt"))
	if err != nil || offset < 0 {
		return invalid(codeParameterType, "the attempt is a number, and offset is 0 or more")
	}
	log, err := c.Log(c.ctx, service.Log{
		Job: c.id(), Action: c.request.PathValue("action"), Attempt: attempt, Stream: launcher.Stream(c.request.PathValue("stream")),
	}, int64(offset))
	if err != nil {
		return err
	}
	defer log.Close()
	_, err = io.Copy(c.stream(typeBytes), log)
	return err
}

// Waited is the reply to a wait.
type Waited struct {
	// Done says that the job has ended, or has no process to run it. If not, ask again.
	Done   bool            `json:"done"`
	Status store.JobStatus `json:"status"`
}

// maxWait is less than the time for which proxies let a reply be silent.
const maxWait = 25 * time.Second

func (h *Handler) wait(c *call) error {
	ctx, cancel := context.WithTimeout(c.ctx, maxWait)
	defer cancel()
	defer context.AfterFunc(h.Stopping, cancel)()
	waitErr := c.Wait(ctx, c.id())
	switch {
	case waitErr != nil && h.Stopping.Err() != nil:
		return ErrStopping
	case waitErr != nil && ctx.Err() == nil:
		return waitErr
	}
	job, err := c.Record(c.ctx, c.id())
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, Waited{waitErr == nil, job.Status})
}

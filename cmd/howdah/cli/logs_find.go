package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/tasklogs"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/launcher"
)

// loggedAttempt is an attempt of an action or of an application, as --json shows it.
type loggedAttempt struct {
	Job         string           `json:"job,omitempty"`
	Action      string           `json:"action,omitempty"`
	Attempt     int              `json:"attempt,omitempty"`
	Application string           `json:"application,omitempty"`
	ID          string           `json:"id,omitempty"`
	Type        tasklogs.Type    `json:"type"`
	Status      string           `json:"status"`
	StatusText  string           `json:"statusText,omitempty"`
	Counters    history.Counters `json:"counters,omitempty"`
	Diagnostics string           `json:"diagnostics,omitempty"`
	Missing     string           `json:"missing,omitempty"`
	// Logs holds the texts by name, once they have been read.
	Logs map[string]string `json:"logs"`

	logs []tasklogs.Log
}

// logFinder finds the attempts that were asked for, and on each later call those that may have logged more.
type logFinder struct {
	jobCall
	logOptions
	c *cli
	// last says that no later call will come.
	last bool
	// closed holds the actions' attempts that had ended when they were found, with no Stream.
	closed       map[service.Log]bool
	applications map[string]*followedApplication
	// reported holds what has been said about logs that cannot be had.
	reported map[string]bool
}

type followedApplication struct {
	tasklogs.Source
	due   time.Time
	ended bool
}

func (c *cli) newLogFinder(call jobCall, o logOptions) (f *logFinder, err error) {
	if id, action, named := strings.Cut(call.id, "@"); named && call.action == "" {
		call.action = action
		if call.id, err = resolveID(call.ctx, call.Service, id); err != nil {
			return nil, err
		}
	}
	f = &logFinder{jobCall: call, logOptions: o, c: c, closed: map[service.Log]bool{}, applications: map[string]*followedApplication{}, reported: map[string]bool{}}
	if _, wanted := o.taskFilter(); f.onCluster() && (f.action != "" || o.attempt != 0 || !wanted) {
		return nil, fmt.Errorf("%s is not a workflow job, so it has no actions; choose among its attempts with --status and --type", f.id)
	}
	if o.follow && !f.onCluster() {
		f.Service, err = c.ownerOf(call)
	}
	return f, err
}

func (f *logFinder) onCluster() bool {
	return strings.HasPrefix(f.id, "job_") || strings.HasPrefix(f.id, "application_")
}

// report says once that something is left out.
func (f *logFinder) report(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !f.reported[text] {
		f.reported[text] = true
		f.c.say("howdah: %s", text)
	}
}

func (f *logFinder) find() ([]*loggedAttempt, error) {
	if f.onCluster() {
		f.last = !f.follow
		attempts, err := f.ofApplication(loggedAttempt{}, "", f.id)
		f.last = f.last || err == nil && f.applications[f.id].ended
		if errors.Is(err, tasklogs.ErrGone) {
			f.report("%v", err)
			return nil, errFailed
		}
		return attempts, err
	}
	job, err := f.Job(f.ctx, f.id)
	if err != nil {
		return nil, err
	}
	actionEnded := slices.ContainsFunc(job.Actions, func(a view.Action) bool { return a.Name == f.action && a.Status.Ended() })
	f.last = !f.follow || job.Status.Ended() || job.Interrupted || actionEnded
	return f.ofJob(job, "")
}

// ofJob includes sub-workflows, whose actions' names get a prefix.
func (f *logFinder) ofJob(job *view.Job, prefix string) ([]*loggedAttempt, error) {
	var chosen []*loggedAttempt
	var names []string
	found := false
	for _, action := range job.Actions {
		if len(action.Attempts) > 0 {
			names = append(names, fmt.Sprintf("%s (%d)", action.Name, len(action.Attempts)))
		}
		for _, attempt := range action.Attempts {
			if prefix == "" && (f.action != "" && f.action != action.Name || f.attempt != 0 && f.attempt != attempt.Number) {
				continue
			}
			found = true
			own := f.ofAttempt(service.Log{Job: job.ID, Action: action.Name, Attempt: attempt.Number}, prefix+action.Name, attempt)
			inner, err := f.ofSubWorkflow(attempt.ExternalID, prefix+action.Name+"/")
			if err != nil {
				return nil, err
			}
			chosen = append(append(chosen, own...), inner...)
		}
	}
	if f.last && prefix == "" && !found && (f.action != "" || f.attempt != 0) {
		return nil, fmt.Errorf("%s has no such attempt; its actions and their attempts are: %s", job.ID, cmp.Or(strings.Join(names, ", "), "none yet"))
	}
	return chosen, nil
}

func (f *logFinder) ofSubWorkflow(id, prefix string) ([]*loggedAttempt, error) {
	if id == "" {
		return nil, nil
	}
	child, err := f.Job(f.ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return f.ofJob(child, prefix)
}

// ofAttempt returns an action's attempt, and those of its children.
func (f *logFinder) ofAttempt(key service.Log, name string, attempt view.Attempt) (chosen []*loggedAttempt) {
	parent := loggedAttempt{Job: key.Job, Action: key.Action, Attempt: key.Attempt}
	folder := path.Join(f.id, name, strconv.Itoa(key.Attempt))
	status := tasklogs.Status(attempt.Status)
	if attempt.Status == store.AttemptLost {
		status = tasklogs.Failed
	}
	if !f.closed[key] && f.filter.Passes(typeAction, status) {
		f.closed[key] = status != tasklogs.Running
		own := parent
		own.Type, own.Status, own.StatusText, own.Counters = typeAction, string(attempt.Status), attempt.StatusText, attempt.Counters
		own.logs = f.ownLogs(key, folder, attempt)
		f.entitle(&own, fmt.Sprintf("%s, attempt %d", name, key.Attempt), f.closed[key])
		chosen = append(chosen, &own)
	}
	if _, wanted := f.taskFilter(); !wanted {
		return chosen
	}
	for _, child := range attempt.Children {
		tasks, err := f.ofApplication(parent, folder, child)
		if err != nil && f.last {
			f.report("%s, attempt %d, %s: %v", name, key.Attempt, child, err)
		}
		chosen = append(chosen, tasks...)
	}
	return chosen
}

func (f *logFinder) ownLogs(key service.Log, folder string, attempt view.Attempt) (logs []tasklogs.Log) {
	for _, stream := range []launcher.Stream{launcher.Stdout, launcher.Stderr} {
		if log := key; f.filter.PassesFile(string(stream)) {
			log.Stream = stream
			logs = append(logs, tasklogs.Log{Path: path.Join(folder, string(stream)), Size: tasklogs.Unsized,
				Open: func(ctx context.Context, offset int64) (io.ReadCloser, error) { return f.Log(ctx, log, offset) }})
		}
	}
	summary := printable(join("\n", append([]string{attempt.StatusText}, describeCounters(attempt.Counters)...)...))
	if summary != "" && len(f.filter.Streams) == 0 && attempt.ExternalID == "" && (f.closed[key] || f.last) && f.save == "" && !f.c.json {
		logs = append(logs, tasklogs.Log{Path: path.Join(folder, "reported"), Size: tasklogs.Unsized,
			Open: func(_ context.Context, offset int64) (io.ReadCloser, error) {
				return io.NopCloser(strings.NewReader((summary + "\n")[offset:])), nil
			}})
	}
	return logs
}

func (f *logFinder) entitle(a *loggedAttempt, name string, ended bool) {
	for i, log := range a.logs {
		a.logs[i].Title, a.logs[i].Growing = fmt.Sprintf("%s (%s), %s", name, a.Status, path.Base(log.Path)), !ended && !f.last
	}
}

// listInterval is the least time between two listings of an application. A large one
// gets longer, so that following it keeps its master busy for a fifth of the time at most.
const listInterval = time.Second

// ofApplication returns nothing for an application that is not due to be listed again.
func (f *logFinder) ofApplication(parent loggedAttempt, folder, id string) (chosen []*loggedAttempt, err error) {
	app, began := f.applications[id], time.Now()
	if app == nil {
		app = new(followedApplication)
		if app.Source, err = f.TaskLogs(f.ctx, parent.Job, id); err != nil {
			return nil, err
		}
		f.applications[id] = app
	}
	if app.ended || !f.last && began.Before(app.due) {
		return nil, nil
	}
	filter, _ := f.taskFilter()
	listing, err := app.List(f.ctx, filter)
	if app.due = time.Now().Add(max(listInterval, 4*time.Since(began))); err != nil {
		return nil, err
	}
	if app.ended = listing.Ended; app.ended || f.last {
		f.reportGaps(listing)
	}
	for i := range listing.Attempts {
		task, a := &listing.Attempts[i], parent
		a.Job, a.Application, a.ID, a.Type, a.Status = listing.Job, listing.Application, task.ID, task.Type, string(task.Status)
		a.Diagnostics, a.Missing, a.logs = task.Diagnostics, task.Missing, task.Logs(app, path.Join(folder, listing.Application))
		f.entitle(&a, join(", ", parent.Action, string(task.Type)+" "+task.ID), listing.Ended)
		chosen = append(chosen, &a)
	}
	return chosen, nil
}

// maxNamed bounds the attempts that one message names. --json has them all.
const maxNamed = 3

func (f *logFinder) reportGaps(listing *tasklogs.Listing) {
	for _, gap := range listing.Gaps {
		f.report("%s: %s", listing.Application, gap)
	}
	missing := map[string][]string{}
	for _, attempt := range listing.Attempts {
		if attempt.Missing != "" {
			missing[attempt.Missing] = append(missing[attempt.Missing], attempt.ID)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(missing)) {
		ids := missing[reason]
		named := strings.Join(ids[:min(len(ids), maxNamed)], ", ")
		if len(ids) > maxNamed {
			named += " and " + count(int64(len(ids)-maxNamed), "other")
		}
		f.report("no logs of %s: %s", named, reason)
	}
}

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
)

const (
	progressInterval = 100 * time.Millisecond
	// liveInterval is how often a job with no new events is asked how it is getting on.
	liveInterval = time.Second
	// maxChangesShown is for one attempt. History has them all.
	maxChangesShown = 20
)

// showProgress prints a job's events, and its sub-workflows', until it has ended.
func (c *cli) showProgress(ctx context.Context, s service.Service, id string, after int64) error {
	ended := make(chan error, 1)
	go func() { ended <- s.Wait(ctx, id) }()
	root := &follower{service: s, id: id, after: after}
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	var waitErr error
	for last := false; ; {
		var text bytes.Buffer
		err := root.catchUp(ctx, &text)
		fmt.Fprint(c.stderr, printable(text.String()))
		if last {
			return errors.Join(waitErr, err)
		}
		select {
		case waitErr = <-ended:
			last = true
		case <-ticker.C:
		}
	}
}

// follower turns one job's history into lines of progress.
type follower struct {
	service service.Service
	id      string
	// prefix leads to a sub-workflow's actions: "outer/inner/".
	prefix string
	after  int64

	children map[string]*follower // By action.
	changes  map[string]int       // By action, for its current attempt.
	live     map[string]string    // By action, what was last said of it.
	quiet    time.Time
}

func (f *follower) catchUp(ctx context.Context, out *bytes.Buffer) error {
	if f.children == nil {
		f.children, f.changes, f.live, f.quiet = map[string]*follower{}, map[string]int{}, map[string]string{}, time.Now()
	}
	for event, err := range f.service.History(ctx, f.id, f.after) {
		if errors.Is(err, store.ErrNotFound) && f.prefix != "" {
			return nil // The sub-workflow has yet to start.
		} else if err != nil {
			return err
		}
		f.after, f.quiet = event.Seq, time.Now()
		if child := f.children[event.Action]; child != nil && event.Kind == history.KindAttempt {
			delete(f.children, event.Action)
			if err := child.catchUp(ctx, out); err != nil {
				return err
			}
		}
		if event.Kind == history.KindAttempt && event.ExternalID != "" {
			f.children[event.Action] = &follower{service: f.service, id: event.ExternalID, prefix: f.prefix + event.Action + "/"}
		}
		f.print(out, event.Time, event.Action, f.describe(event))
	}
	for _, child := range f.children {
		if err := child.catchUp(ctx, out); err != nil {
			return err
		}
	}
	if time.Since(f.quiet) < liveInterval {
		return nil
	}
	return f.showLive(ctx, out)
}

func (f *follower) print(out *bytes.Buffer, at time.Time, action, text string) {
	if text == "" {
		return
	}
	if action != "" {
		text = f.prefix + action + ": " + text
	}
	fmt.Fprintf(out, "%s  %s\n", at.Local().Format(time.TimeOnly), strings.ReplaceAll(text, "\n", "\n            "))
}

// describe returns "" for an event that is not worth a line.
func (f *follower) describe(e history.Event) string {
	switch e.Kind {
	case history.KindJob:
		if f.prefix != "" || e.Type == history.Configured || e.Type == history.Started || e.Type == history.Finished {
			return ""
		}
		return join(" ", "job", e.Job, strings.ToLower(string(e.Type)), e.Name)
	case history.KindAction:
		return describeActionEvent(e)
	case history.KindAttempt:
		if e.Type == history.Started {
			f.changes[e.Action] = 0
			return fmt.Sprintf("attempt %d started", e.Attempt)
		} else if e.Status != string(store.AttemptSucceeded) {
			return join(": ", fmt.Sprintf("attempt %d %s", e.Attempt, strings.ToLower(e.Status)), e.Code, e.Message)
		}
	case history.KindPrepare:
		switch f.changes[e.Action]++; {
		case f.changes[e.Action] <= maxChangesShown:
			return strings.ToLower(string(e.Type)) + " " + describeChange(e.Type == history.Deleted, e.Change)
		case f.changes[e.Action] == maxChangesShown+1:
			return "and more; see howdah history " + e.Job
		}
	}
	return ""
}

func describeActionEvent(e history.Event) string {
	switch {
	case e.Type == history.Retrying:
		return e.Message
	case e.Type != history.Finished || strings.HasPrefix(e.ActionType, ":"):
		return ""
	case e.Transition != "":
		return join("  ", e.Status+" -> "+e.Transition, strings.Join(describeCounters(e.Counters), " "))
	}
	return e.Status
}

// showLive prints what running actions report or wait for, when it changes.
func (f *follower) showLive(ctx context.Context, out *bytes.Buffer) error {
	began := time.Now()
	job, err := f.service.Job(ctx, f.id)
	if err != nil {
		return err
	}
	f.quiet = time.Now().Add(20 * time.Since(began)) // A job of thousands of nodes is asked less often.
	for _, action := range job.Actions {
		if action.Status.Ended() || action.Status == store.ActionRetry {
			continue
		}
		if text := describeLive(action); text != f.live[action.Name] {
			f.live[action.Name] = text
			f.print(out, time.Now(), action.Name, text)
		}
	}
	return nil
}

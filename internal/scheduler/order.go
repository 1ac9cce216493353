package scheduler

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
)

// The commands that a schedule takes besides those of a workflow.
const (
	Change   engine.Command = "change"
	Update   engine.Command = "update"
	Ignore   engine.Command = "ignore"
	Rerun    engine.Command = "rerun"
	Backfill engine.Command = "backfill"
)

// Oozie's codes for an order that cannot be carried out.
const (
	codeParameter = "E0302"
	codeChange    = "E1015"
	codeRerun     = "E1018"
	codeUpdate    = "E1023"
	codeIgnore    = "E1024"
)

// Order is something that an operator asks of a coordinator or a bundle.
type Order struct {
	Command engine.Command `json:"command"`
	// Runs are what is to be rerun, ignored, killed or backfilled. A kill or an ignore
	// with none is for the whole job.
	Runs []store.Span `json:"runs,omitempty"`
	// Coordinators narrows the rerun of a bundle, by name or id.
	Coordinators []string `json:"coordinators,omitempty"`
	// Refresh has a rerun resolve coord:latest and coord:future anew. NoCleanUp keeps
	// its outputs. FailedOnly does too, and reruns the failed nodes of the same workflow.
	Refresh    bool `json:"refresh,omitempty"`
	NoCleanUp  bool `json:"noCleanUp,omitempty"`
	FailedOnly bool `json:"failedOnly,omitempty"`
	// End, Pause, Concurrency and Status are what a change sets. A Pause of zero lifts
	// the pause. Concurrency is also a backfill's.
	End         *time.Time      `json:"end,omitempty"`
	Pause       *time.Time      `json:"pause,omitempty"`
	Concurrency *int            `json:"concurrency,omitempty"`
	Status      store.JobStatus `json:"status,omitempty"`
	// Properties are laid over the job's own by an update.
	Properties workflows.Properties `json:"properties,omitempty"`
	// DryRun has a rerun or an update say what it would do, and change nothing.
	DryRun bool   `json:"dryRun,omitempty"`
	By     string `json:"-"`
}

// Outcome is what an order has done, or in a dry run would do.
type Outcome struct {
	// ID is the job's, or that of the coordinator which a backfill has made.
	ID string
	// Runs are those that were chosen, by the id of their coordinator.
	Runs map[string][]store.Run
	// Deletes are those that the dry run of a rerun foresees.
	Deletes []history.Change
	// Diff is an update's, with secrets masked.
	Diff     string
	Warnings workflows.Problems
}

func refuse(id, code, format string, args ...any) error {
	return &engine.Refusal{Err: &workflows.Error{File: id, Code: code, Err: fmt.Errorf(format, args...)}}
}

func stateError(s *store.Schedule, command engine.Command) error {
	return fmt.Errorf("cannot %s %s, which is %s: %w", command, s.ID, s.Status, engine.ErrState)
}

// maxSpans keeps a choice of runs well within what one SQL statement may hold.
const maxSpans = 500

// check refuses what the command would otherwise pass over, and do more than was meant.
func (o Order) check(id string) error {
	choosing := o.Command == Rerun || o.Command == Backfill || o.Command == Ignore || o.Command == engine.Kill
	switch {
	case o.DryRun && o.Command != Rerun && o.Command != Update:
		return refuse(id, codeParameter, "only a rerun and an update have a dry run")
	case o.Command == Rerun && len(o.Runs)+len(o.Coordinators) == 0:
		return refuse(id, codeRerun, "a rerun needs a choice of runs, by number or by date")
	case len(o.Runs) > 0 && !choosing:
		return refuse(id, codeParameter, "%s is for a whole job, not for some of its runs", o.Command)
	case len(o.Coordinators) > 0 && (o.Command != Rerun || store.KindOf(id) != workflows.KindBundle):
		return refuse(id, codeParameter, "only the rerun of a bundle takes the names of coordinators")
	case len(o.Runs) > maxSpans:
		return refuse(id, codeParameter, "give at most %d runs or ranges; a range is written 3-7", maxSpans)
	case o.Concurrency != nil && *o.Concurrency == 0 && o.Command == Backfill:
		return refuse(id, codeParameter, "with a concurrency of 0 nothing would run; give 1 or more")
	}
	for _, span := range o.Runs {
		byNumber := span.First > 0 && span.Last >= span.First && span.From.IsZero() && span.To.IsZero()
		if byTime := span.First == 0 && span.Last == 0 && !span.From.IsZero() && !span.To.Before(span.From); !byNumber && !byTime {
			return refuse(id, codeParameter, "a range of runs has two numbers from 1, or two times, the earlier first")
		}
	}
	return nil
}

// ParseNumbers reads a choice of runs such as "1,4-7".
func ParseNumbers(text string) ([]store.Span, error) {
	return parseSpans(text, "-", "1,4-7", strconv.Atoi, func(first, last int) store.Span { return store.Span{First: first, Last: last} })
}

// ParseDates reads a choice of runs such as "2026-01-01T00:00Z::2026-01-31T00:00Z,2026-03-01T00:00Z".
func ParseDates(text string) ([]store.Span, error) {
	return parseSpans(text, "::", "2026-01-01T00:00Z::2026-01-31T00:00Z", ParseTime, func(from, to time.Time) store.Span { return store.Span{From: from, To: to} })
}

func parseSpans[T any](text, dash, example string, parse func(string) (T, error), span func(T, T) store.Span) (spans []store.Span, _ error) {
	for item := range strings.SplitSeq(text, ",") {
		low, high, isRange := strings.Cut(item, dash)
		if !isRange {
			high = low
		}
		from, badFrom := parse(strings.TrimSpace(low))
		to, badTo := parse(strings.TrimSpace(high))
		if errors.Join(badFrom, badTo) != nil {
			return nil, refuse("the choice of runs", codeParameter, "%q does not choose runs; write them as %s", item, example)
		}
		spans = append(spans, span(from, to))
	}
	return spans, nil
}

// ParseTime reads a time as a coordinator's definition has it.
func ParseTime(text string) (time.Time, error) {
	// A space is the plus of an offset that was not encoded.
	return calendar.ParseTime(strings.ReplaceAll(text, " ", "+"), time.UTC)
}

// Set reads one setting of a change, by Oozie's key.
func (o *Order) Set(key, value string) (err error) {
	switch value = strings.TrimSpace(value); strings.ToLower(strings.TrimSpace(key)) {
	case "endtime":
		o.End = new(time.Time)
		*o.End, err = ParseTime(value)
	case "pausetime":
		if o.Pause = new(time.Time); value != "" {
			*o.Pause, err = ParseTime(value)
		}
	case "concurrency":
		o.Concurrency = new(int)
		if *o.Concurrency, err = strconv.Atoi(value); err != nil {
			err = fmt.Errorf("%q is not a whole number", value)
		}
	case "status":
		o.Status = store.JobStatus(strings.ToUpper(value))
	default:
		err = errors.New("there is no such setting; they are endtime, pausetime, concurrency and status")
	}
	if err != nil {
		return refuse("the change", codeChange, "%s: %w", key, err)
	}
	return nil
}

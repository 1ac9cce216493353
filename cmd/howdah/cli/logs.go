package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/launcher"
)

const followInterval = 200 * time.Millisecond

func (c *cli) logsCommand() *cobra.Command {
	var l logReader
	var follow bool
	cmd := c.jobCommand("logs ID [ACTION]", "Print the stdout, stderr and counters of every attempt", 2, func(call jobCall) (err error) {
		if follow {
			if call.Service, err = c.ownerOf(call); err != nil {
				return err
			}
		}
		l.jobCall, l.out, l.printed, l.closed = call, bufio.NewWriter(c.stdout), map[service.Log]int64{}, map[service.Log]bool{}
		if l.stream != "" && l.stream != string(launcher.Stdout) && l.stream != string(launcher.Stderr) {
			return fmt.Errorf("there is no stream %q; give stdout or stderr", l.stream)
		}
		if c.json && follow {
			return errors.New("--json prints one value, so it cannot follow")
		}
		return l.show(c, follow)
	})
	cmd.Flags().IntVar(&l.attempt, "attempt", 0, "only the attempt with this `number`")
	cmd.Flags().StringVar(&l.stream, "stream", "", "only stdout or only stderr, with no headings")
	offer(cmd, "stream", launcher.Stdout, launcher.Stderr)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the job or the action ends")
	return cmd
}

// logReader prints logs, and on each later call what has been added to them.
type logReader struct {
	jobCall
	attempt int
	stream  string

	// last says that no later call will come.
	last    bool
	out     *bufio.Writer
	printed map[service.Log]int64
	// closed holds the attempts that have ended and been printed, with no Stream.
	closed map[service.Log]bool
	// current is the log under the last heading, and midLine says that it stopped within a line.
	current service.Log
	midLine bool
}

func (l *logReader) show(c *cli, follow bool) error {
	for {
		job, err := l.Job(l.ctx, l.id)
		if err != nil {
			return err
		}
		l.last = !follow || job.Status.Ended() || job.Interrupted || l.actionEnded(job)
		attempts, err := l.choose(job, "", l.last)
		if err != nil {
			return err
		}
		if c.json {
			return l.printJSON(c, attempts)
		}
		if err := errors.Join(l.print(attempts), l.out.Flush()); err != nil || l.last {
			return err
		}
		time.Sleep(followInterval)
	}
}

// loggedAttempt is an attempt, under its action's name as seen from the top job.
type loggedAttempt struct {
	log  service.Log
	name string
	view.Attempt
}

func (l *logReader) actionEnded(job *view.Job) bool {
	return slices.ContainsFunc(job.Actions, func(a view.Action) bool { return a.Name == l.action && a.Status.Ended() })
}

// choose lists the attempts that were asked for, with those of their sub-workflows.
func (l *logReader) choose(job *view.Job, prefix string, mustFind bool) ([]loggedAttempt, error) {
	var chosen []loggedAttempt
	var names []string
	found := false
	for _, action := range job.Actions {
		if len(action.Attempts) > 0 {
			names = append(names, fmt.Sprintf("%s (%d)", action.Name, len(action.Attempts)))
		}
		for _, attempt := range action.Attempts {
			if prefix == "" && (l.action != "" && l.action != action.Name || l.attempt != 0 && l.attempt != attempt.Number) {
				continue
			}
			found = true
			chosen = append(chosen, loggedAttempt{service.Log{Job: job.ID, Action: action.Name, Attempt: attempt.Number}, prefix + action.Name, attempt})
			inner, err := l.chooseChild(attempt.ExternalID, prefix+action.Name+"/")
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, inner...)
		}
	}
	if mustFind && !found && (l.action != "" || l.attempt != 0) {
		return nil, fmt.Errorf("%s has no such attempt; its actions and their attempts are: %s", job.ID, cmp.Or(strings.Join(names, ", "), "none yet"))
	}
	return chosen, nil
}

func (l *logReader) chooseChild(id, prefix string) ([]loggedAttempt, error) {
	if id == "" {
		return nil, nil
	}
	child, err := l.Job(l.ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return l.choose(child, prefix, false)
}

func (l *logReader) streams() []launcher.Stream {
	if l.stream != "" {
		return []launcher.Stream{launcher.Stream(l.stream)}
	}
	return []launcher.Stream{launcher.Stdout, launcher.Stderr}
}

func (l *logReader) print(attempts []loggedAttempt) error {
	for _, a := range attempts {
		if l.closed[a.log] {
			continue
		}
		for _, stream := range l.streams() {
			if err := l.printLog(a, stream); err != nil {
				return err
			}
		}
		l.closed[a.log] = a.Status != store.AttemptRunning
		if summary := join("\n", append([]string{a.StatusText}, describeCounters(a.Counters)...)...); summary != "" && l.stream == "" && a.ExternalID == "" && (l.closed[a.log] || l.last) {
			l.heading(a, "reported")
			fmt.Fprintln(l.out, printable(summary))
		}
	}
	return nil
}

func (l *logReader) heading(a loggedAttempt, stream launcher.Stream) {
	if a.log.Stream = stream; l.stream != "" || l.current == a.log {
		return
	}
	if l.midLine {
		fmt.Fprintln(l.out)
	}
	l.current, l.midLine = a.log, false
	fmt.Fprintf(l.out, "==> %s, attempt %d (%s), %s <==\n", a.name, a.Number, a.Status, stream)
}

func (l *logReader) printLog(a loggedAttempt, stream launcher.Stream) error {
	a.log.Stream = stream
	log, err := l.Log(l.ctx, a.log, l.printed[a.log])
	if err != nil {
		return err
	}
	defer log.Close()
	n, err := io.Copy(writerFunc(func(p []byte) (int, error) {
		l.heading(a, stream)
		l.midLine = p[len(p)-1] != '\n'
		return l.out.Write(p)
	}), struct{ io.Reader }{log})
	l.printed[a.log] += n
	return err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// maxJSONLog bounds each log that --json holds in memory.
const maxJSONLog = 16 << 20

func (l *logReader) printJSON(c *cli, attempts []loggedAttempt) error {
	type entry struct {
		Job        string                     `json:"job"`
		Action     string                     `json:"action"`
		Attempt    int                        `json:"attempt"`
		Status     store.AttemptStatus        `json:"status"`
		StatusText string                     `json:"statusText,omitempty"`
		Counters   history.Counters           `json:"counters,omitempty"`
		Logs       map[launcher.Stream]string `json:"logs"`
	}
	entries := []entry{}
	for _, a := range attempts {
		e := entry{a.log.Job, a.log.Action, a.Number, a.Status, a.StatusText, a.Counters, map[launcher.Stream]string{}}
		for _, a.log.Stream = range l.streams() {
			log, err := l.Log(l.ctx, a.log, 0)
			if err != nil {
				return err
			}
			text, err := io.ReadAll(io.LimitReader(log, maxJSONLog+1))
			if err = errors.Join(err, log.Close()); err != nil {
				return err
			}
			if len(text) > maxJSONLog {
				return fmt.Errorf("the %s of %s is over %d MiB; read it without --json", a.log.Stream, a.name, maxJSONLog>>20)
			}
			e.Logs[a.log.Stream] = string(text)
		}
		entries = append(entries, e)
	}
	return c.result(entries, nil)
}

package launcher

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/workflows/javaprops"
)

// runMain runs the action's program and judges how it ended.
func (a *attempt) runMain(ctx context.Context) error {
	program := a.spec.Main
	if program == nil {
		return nil
	}
	a.spool.update(func(p *Progress) { p.MainStarted = time.Now() })
	if a.Stub != nil {
		stubbed := a.Stub(ctx, a.spec, a.name)
		a.spool.update(func(p *Progress) { p.Counters = stubbed.Counters })
		a.result.Outcome, a.result.Failure, a.result.Data = stubbed.Outcome, stubbed.Failure, stubbed.Data
		return nil
	}
	if program.Routine != nil {
		return a.runRoutine(ctx)
	}
	return a.runProcess(ctx)
}

func (a *attempt) runProcess(ctx context.Context) error {
	var parent atomic.Bool
	stopWatching, err := a.tagChildren(&parent)
	if err != nil {
		return err
	}
	children, err := a.followChildren(ctx, parent.Load)
	if err != nil {
		return errors.Join(err, stopWatching())
	}
	out := output{attempt: a, captured: head{limit: a.spec.Main.CaptureLimit}}
	status, err := a.execute(ctx, &out)
	children.stop()
	if err = errors.Join(err, stopWatching()); err != nil {
		return err
	}
	if ctx.Err() == nil { // A script may trap the signal, and exit with 0.
		out.judge(status)
	}
	if parent.Load() {
		err = children.judge(ctx)
	}
	if err = cmp.Or(err, ctx.Err()); err == nil && a.result.Outcome == "" {
		out.finish()
	}
	return err
}

// judge fails the attempt unless the program exited with 0.
func (o *output) judge(status syscall.WaitStatus) {
	exitCode := status.ExitStatus()
	if status.Signaled() {
		exitCode = 128 + int(status.Signal())
	}
	if o.result.ExitCode = &exitCode; exitCode != 0 {
		o.fail(o.failure(status, exitCode))
	}
}

// finish takes the output of a main step that has succeeded.
func (o *output) finish() {
	var err error
	if o.result.Data, err = o.capture(); err != nil {
		// The work is done, and a retry would delete it only to fail in the same way.
		o.fail(actions.Failure{Code: actions.CodeLauncher, Message: "capture the output: " + err.Error(), Final: true})
	} else if err := errors.Join(o.stdoutErr, o.stderrErr); err != nil {
		o.result.Message = "the logs are incomplete: " + err.Error()
	}
}

func (a *attempt) execute(ctx context.Context, out *output) (syscall.WaitStatus, error) {
	if err := a.patiently(ctx, func() error {
		return writeConf(filepath.Join(a.workDir, actions.ConfFile), a.Cluster.Conf, a.spec.Main.Conf)
	}); err != nil {
		return 0, err
	}
	c, err := a.command(a.confDir())
	if err = errors.Join(err, ctx.Err()); err != nil {
		return 0, err
	}
	a.ranProgram = true
	if a.stage.Fallback != nil {
		return a.superviseOrFallBack(ctx, c, out)
	}
	return a.supervise(ctx, c, out.readStdout, out.readStderr)
}

// superviseOrFallBack may run two commands, which share the attempt's logs.
func (a *attempt) superviseOrFallBack(ctx context.Context, c command, out *output) (syscall.WaitStatus, error) {
	var readers sync.WaitGroup
	defer readers.Wait()
	stdout, stderr := pipeTo(&readers, out.readStdout), pipeTo(&readers, out.readStderr)
	defer stdout.Close()
	defer stderr.Close()
	fallback, refused := a.stage.Fallback, false
	run := func() (syscall.WaitStatus, error) {
		return a.supervise(ctx, c, func(r io.Reader) { _, _ = io.Copy(stdout, r) }, func(r io.Reader) {
			filterLines(stderr, r, func(line []byte) bool {
				refused = refused || fallback.Refusal.Match(line)
				return false
			})
		})
	}
	if status, err := run(); err != nil || !refused || ctx.Err() != nil {
		return status, err
	}
	fmt.Fprintln(stderr, "howdah: starting the program again, without the option that was refused")
	c.args = slices.Concat(c.args[:len(c.args)-len(a.spec.Main.Args)], fallback.Args)
	return run()
}

// pipeTo returns a writer to read, which ends when that is closed.
func pipeTo(readers *sync.WaitGroup, read func(io.Reader)) *io.PipeWriter {
	r, w := io.Pipe()
	readers.Go(func() { read(r) })
	return w
}

// output takes in what a program writes.
type output struct {
	*attempt
	captured head
	tail     tail
	relay    relay
	// thrown is the line with which a JVM reported that main could not run or threw.
	thrown               string
	stdoutErr, stderrErr error
}

func (o *output) readStdout(r io.Reader) {
	if o.spec.Main.Capture == actions.CaptureStdout {
		r = io.TeeReader(r, &o.captured)
	}
	log := &logFile{spool: o.spool.Spool, stream: Stdout}
	masked := o.spec.Secrets.Writer(log)
	_, err := io.Copy(masked, r)
	o.stdoutErr = errors.Join(err, masked.Flush(), log.close())
}

func (o *output) readStderr(r io.Reader) {
	log := &logFile{spool: o.spool.Spool, stream: Stderr}
	masked := o.spec.Secrets.Writer(io.MultiWriter(log, &o.tail))
	filterLines(masked, r, o.take)
	o.stderrErr = errors.Join(masked.Flush(), log.close())
}

// thrownPrefixes start the lines of the JVM's own launcher.
var thrownPrefixes = []string{
	`Exception in thread "main"`, "Error: Could not find or load main class", "Error: Main method",
	"Error: LinkageError", "Error: Unable to initialize main class",
}

func (o *output) take(line []byte) (taken bool) {
	if bytes.HasPrefix(line, []byte("reporter:")) {
		text := o.spec.Secrets.Hide(string(line))
		o.spool.update(func(p *Progress) { taken = applyReporterLine(p, text) })
		if taken && o.Reporter != nil {
			o.relay.pass(o.Reporter, text)
		}
		return taken
	}
	if o.spec.Main.JVM != nil && slices.ContainsFunc(thrownPrefixes, func(p string) bool { return bytes.HasPrefix(line, []byte(p)) }) {
		o.thrown = string(line)
	}
	return false
}

// failure gives Oozie's code, since workflows branch on it, and the real cause.
func (o *output) failure(status syscall.WaitStatus, exitCode int) actions.Failure {
	program := o.spec.Main
	f := actions.Failure{Code: cmp.Or(program.FailureCode, strconv.Itoa(exitCode))}
	name := program.Exec
	if program.JVM != nil {
		name = program.JVM.MainClass
		if tool := program.Tool(); tool != nil {
			name = tool.Name
		}
		if exitCode == 1 && o.thrown != "" {
			f.Code = actions.CodeLauncher
		} else if exitCode == 255 {
			f.Code = cmp.Or(program.FailureCode, actions.CodeExitMinusOne)
		}
	}
	f.Message = fmt.Sprintf("%s failed with exit code %d", name, exitCode)
	if status.Signaled() {
		f.Message += fmt.Sprintf(" (signal: %v)", status.Signal())
	}
	last := o.tail.String()
	if !strings.Contains(last, o.thrown) {
		last = o.thrown + "\n...\n" + last
	}
	if last != "" {
		f.Message += ": " + last
	}
	return f
}

func (o *output) capture() (map[string]string, error) {
	switch o.spec.Main.Capture {
	case "":
		return nil, nil
	case actions.CaptureFile:
		file, err := os.Open(filepath.Join(o.workDir, outputFile))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		defer file.Close()
		if _, err := io.Copy(&o.captured, file); err != nil {
			return nil, err
		}
	}
	if o.captured.size > o.captured.limit {
		return nil, fmt.Errorf("it is %d bytes, over the limit of %d; write less, or raise oozie.action.max.output.data", o.captured.size, o.captured.limit)
	}
	entries, err := javaprops.Parse(o.captured.data)
	data := make(map[string]string, len(entries))
	for _, entry := range entries {
		data[entry.Key] = entry.Value
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// head keeps a stream if it is no longer than limit, and counts it in any case.
type head struct {
	limit, size int64
	data        []byte
}

func (h *head) Write(p []byte) (int, error) {
	if h.size += int64(len(p)); h.size <= h.limit {
		h.data = append(h.data, p...)
	}
	return len(p), nil
}

// tail keeps the end of a stream.
type tail struct{ data []byte }

const (
	tailBytes = 2000
	tailLines = 10
)

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p[max(0, len(p)-tailBytes):]...)
	t.data = append(t.data[:0], t.data[max(0, len(t.data)-tailBytes):]...)
	return len(p), nil
}

func (t *tail) String() string {
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(string(t.data), "")), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

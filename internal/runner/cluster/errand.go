package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

// HDFS cannot tell anybody anything, so an attempt's folder is polled: often while
// the attempt is young, and less as it ages.
const (
	minPoll = 5 * time.Millisecond
	maxPoll = 250 * time.Millisecond
)

// How long an attempt waits before it says so: for its launcher's container, and then
// for what usually takes some seconds, such as a JVM's start.
const (
	startNotice = 2 * time.Second
	slowNotice  = 20 * time.Second
)

// errand follows one attempt on the cluster:
//
//	offered ─▶ claimed ─▶ ended ─▶ (if it was cut off) restarted, or its application over
//
// While it is offered it asks the fleet for a launcher, though any of its crew may take it.
type errand struct {
	*runner.Watch
	fleet *fleet
	crew  *crew
	began time.Time

	offered bool
	holder  *launcher.Holder
	// asked is when Placement's application was last known to exist. It is zero for one
	// that has been stored and perhaps never submitted.
	asked time.Time
	// said is the reason for waiting that the observer has, and placed the placement.
	said   string
	placed store.Placement
}

func (e *errand) close() {
	e.fleet.withdraw(e)
	e.Close()
}

func (e *errand) say(reason string) {
	if reason != e.said {
		e.said = reason
		if reason == "" { // The launcher may have a reason of its own.
			progress, _ := e.Spool.Progress()
			reason = progress.Waiting
		}
		e.Waiting(reason)
	}
}

func (e *errand) place(ctx context.Context) error {
	if reflect.DeepEqual(e.Placement, e.placed) {
		return nil
	}
	e.placed = e.Placement
	return e.Place(ctx, e.Placement)
}

func (e *errand) follow(ctx context.Context) (launcher.Result, error) {
	e.placed = e.Placement
	for {
		var result *launcher.Result
		if err := outage.Wait(ctx, e.say, func() (err error) {
			if err = ctx.Err(); err == nil {
				result, err = e.look(ctx)
			}
			return err
		}); err != nil {
			return launcher.Result{}, err
		} else if result != nil {
			return *result, nil
		}
		select {
		case <-time.After(min(max(time.Since(e.began)/50, minPoll), maxPoll)):
		case <-ctx.Done():
		}
	}
}

// look takes the errand one step on, and returns the attempt's result if it has one.
func (e *errand) look(ctx context.Context) (*launcher.Result, error) {
	seen, err := e.collect(ctx)
	switch {
	case err != nil:
		return nil, err
	case !seen.Begun && e.holder == nil:
		return e.offer(ctx)
	case e.holder == nil:
		if err := e.meetHolder(ctx); err != nil {
			return nil, err
		}
	}
	if seen.Ended {
		result, err := e.Dir.Result(ctx, e.Name)
		if err != nil || result != nil && (result.Outcome == launcher.Succeeded || result.Outcome == launcher.Failed || result.Withdrawn) {
			return result, errors.Join(err, e.crew.inbox.Take(ctx, e.Dir, e.Name))
		}
		// It was cut off. Hadoop's own retry may start it again, prepare first.
		if next, err := e.Dir.Holder(ctx, e.Name.Restarted()); err != nil {
			return nil, err
		} else if next != nil && result != nil {
			result.Outcome, result.Restarted = launcher.Lost, true
			result.Code, result.Message = actions.CodeLost, fmt.Sprintf("the launcher was cut off, and the cluster has started it again in %s", next.Container.ID)
			return result, nil
		}
	}
	over, err := e.checkApplication(ctx)
	if err != nil || over == nil {
		return nil, err
	}
	cause := fmt.Errorf("the launcher's application %s ended %s: %s", over.ID, over.FinalStatus, brief(over.Diagnostics))
	if !seen.Begun {
		cause = fmt.Errorf("%s was deleted while the attempt ran", e.Dir.Path.Join(e.Name.String()))
	}
	result, err := e.abort(ctx, cause)
	return &result, err
}

func (e *errand) collect(ctx context.Context) (launcher.Sighting, error) {
	seen, err := e.Dir.Collect(ctx, e.Name, e.Spool)
	if seen.Fed {
		e.CatchUp()
		if e.said != "" { // The launcher's progress has replaced it.
			e.Waiting(e.said)
		}
	}
	return seen, err
}

func (e *errand) meetHolder(ctx context.Context) (err error) {
	if e.holder, err = e.Dir.Holder(ctx, e.Name); err != nil || e.holder == nil {
		return err
	}
	container := e.holder.Container
	e.fleet.taken(e, container.Application)
	e.Placement = store.Placement{Application: container.Application, Container: container.ID, Node: container.Node}
	e.asked = time.Now()
	e.say("")
	return e.place(ctx)
}

// offer keeps the attempt in the inbox, with a launcher on its way if one is needed.
func (e *errand) offer(ctx context.Context) (*launcher.Result, error) {
	if !e.offered {
		if err := e.crew.inbox.Put(ctx, e.Dir, e.Name); err != nil {
			return nil, err
		}
		e.offered = true
		e.fleet.await(e)
	}
	// The launcher that it asked for took another attempt. Until it takes one, it is this errand's to watch.
	if !e.crew.task && e.fleet.hasServed(e.crew, e.Placement.Application) {
		e.Placement, e.asked = store.Placement{}, time.Time{}
	}
	if e.Placement.Application == "" {
		if needed, reason, err := e.fleet.admit(ctx, e); err != nil || !needed {
			e.say(reason)
			return nil, err
		}
	}
	if e.asked.IsZero() {
		if err := e.submit(ctx); err != nil {
			return nil, err
		}
	}
	over, err := e.checkApplication(ctx)
	if err != nil || over == nil {
		return nil, err
	}
	// Another launcher may have taken the attempt just now, which makes this failure no matter.
	reason := fmt.Sprintf("the launcher's application %s ended %s before it took the attempt: %s", over.ID, over.FinalStatus,
		cmp.Or(brief(over.Diagnostics), "it did not find it in "+e.crew.inbox.Path().String()))
	if strings.Contains(over.Diagnostics, localizationFailed) {
		e.fleet.fetchOwnFiles(e.crew.root)
	}
	e.fleet.tidy(ctx, e.crew, over.ID)
	_, err = e.Dir.Withdraw(ctx, e.Name, reason)
	return nil, err
}

// submit stores the application's id first, so that after a crash the same one is
// submitted again, which YARN takes as done.
func (e *errand) submit(ctx context.Context) (err error) {
	if e.Placement.Application == "" {
		id, largest, err := e.Cluster.YARN.NewApplication(ctx)
		if err == nil {
			err = e.fleet.checkSize(e.crew, largest)
		}
		if err != nil {
			return err
		}
		e.Placement = store.Placement{Application: id}
	} else if _, err := e.Cluster.YARN.Application(ctx, e.Placement.Application); !errors.Is(err, yarn.ErrNotFound) {
		if err == nil {
			e.asked = time.Now()
			e.fleet.submitted(e, e.Placement.Application)
		}
		return err
	}
	if err := e.place(ctx); err != nil {
		return err
	}
	if err := e.fleet.launch(ctx, e); err != nil {
		return err
	}
	e.asked = time.Now()
	e.fleet.submitted(e, e.Placement.Application)
	return nil
}

// checkApplication passes on what YARN says of the attempt's application and its
// children. It returns the application if that has ended.
func (e *errand) checkApplication(ctx context.Context) (*yarn.Application, error) {
	view := e.fleet.view()
	if view.err != nil {
		e.say(view.err.Error())
		return nil, nil //nolint:nilerr // The attempt may well go on, so its folder is still looked at.
	}
	if !view.at.After(e.asked) {
		return nil, nil
	}
	e.asked = view.at
	app, live := view.apps[e.Placement.Application]
	if !live {
		return e.confirmEnd(ctx)
	}
	reason := e.obstacle(app)
	for _, child := range view.tagged[e.Dir.ChildTag()] {
		if !slices.Contains(e.Placement.Children, child.ID) {
			e.Placement.Children = append(slices.Clip(e.Placement.Children), child.ID)
		}
		reason = cmp.Or(e.fleet.childObstacle(ctx, app, child), reason)
	}
	e.say(reason)
	e.Placement.Diagnostics = brief(app.Diagnostics)
	return nil, e.place(ctx)
}

// obstacle says what keeps a launcher's live application from running the attempt, or gives "".
func (e *errand) obstacle(app yarn.Application) string {
	switch waited := time.Since(e.began); {
	case waited < startNotice:
	case app.State != yarn.StateRunning:
		return fmt.Sprintf("%s is %s: %s", app.ID, app.State, brief(app.Diagnostics))
	case e.holder != nil:
		if now := app.MasterContainer; !e.crew.task && now != "" && now != e.holder.Container.ID {
			return fmt.Sprintf("YARN has started the launcher again, and %s makes sure that nothing of this attempt is alive", now)
		}
	case waited < slowNotice:
	case e.crew.task:
		return fmt.Sprintf("the task of %s has not started yet; it needs %d MB in the queue %s", app.ID, footprintOf(app).task, app.Queue)
	default:
		return fmt.Sprintf("%s is running, but has taken nothing from %s yet", app.ID, e.crew.inbox.Path())
	}
	return ""
}

func (e *errand) confirmEnd(ctx context.Context) (*yarn.Application, error) {
	app, err := e.Cluster.YARN.Application(ctx, e.Placement.Application)
	switch {
	case errors.Is(err, yarn.ErrNotFound):
		app = yarn.Application{ID: e.Placement.Application, FinalStatus: yarn.Undefined, Diagnostics: "YARN has forgotten it"}
	case err != nil || !app.Ended():
		return nil, err
	}
	e.Placement.Diagnostics = brief(app.Diagnostics)
	return &app, e.place(ctx)
}

// abort settles the attempt and every restart of it, and leaves none possible.
func (e *errand) abort(ctx context.Context, cause error) (result launcher.Result, err error) {
	e.fleet.note(e.crew, e.Placement.Application) // An earlier process, or a call that was cut short, may have submitted it.
	err = outage.Wait(ctx, e.say, func() error {
		if err := e.crew.inbox.Take(ctx, e.Dir, e.Name); err != nil {
			return err
		}
		if result, err = e.settleAll(ctx, cause.Error()); err != nil {
			return err
		}
		if e.holder == nil {
			if err := e.meetHolder(ctx); err != nil {
				return err
			}
		}
		if _, err := e.collect(ctx); err != nil || !e.crew.task || e.Placement.Application == "" {
			return err
		}
		if result.Outcome != launcher.Succeeded && result.Outcome != launcher.Failed {
			if err := e.Cluster.YARN.Stop(ctx, e.Placement.Application); err != nil {
				return err
			}
			e.fleet.tidy(ctx, e.crew, e.Placement.Application)
		}
		return nil
	})
	return result, err
}

// settleAll returns the result that counts: the first that ran to its end, or else the attempt's own.
func (e *errand) settleAll(ctx context.Context, reason string) (launcher.Result, error) {
	own, err := e.Dir.Settle(ctx, e.Name, reason, e.say)
	for name, last := e.Name, own; err == nil && !last.Withdrawn; {
		if last.Outcome == launcher.Succeeded || last.Outcome == launcher.Failed {
			return last, nil
		}
		name = name.Restarted()
		last, err = e.Dir.Settle(ctx, name, reason, e.say)
	}
	if own.Outcome == launcher.Killed {
		own.Message = reason
	}
	return own, err
}

// localizationFailed is in the diagnostics of a container whose files its node could not fetch or unpack.
const localizationFailed = "exitCode: -1000"

// lastWords matches the launcher's own error, in the tail of its stderr that YARN quotes.
var lastWords = regexp.MustCompile(`(?m)^` + launcher.BinaryLink + `: .*`)

// brief cuts YARN's diagnostics, which can run to pages, down to the launcher's own
// error, or else to their start.
func brief(diagnostics string) string {
	const limit = 600
	diagnostics = cmp.Or(lastWords.FindString(diagnostics), diagnostics)
	text := []rune(strings.Join(strings.Fields(diagnostics), " "))
	if len(text) > limit {
		return string(text[:limit]) + "..."
	}
	return string(text)
}

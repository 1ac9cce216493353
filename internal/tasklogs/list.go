package tasklogs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

const (
	// parallel bounds the requests that one listing or one download has under way.
	parallel = 8
	// Just after its end, an application's report and logs are on their way to the history server.
	settlePoll  = 250 * time.Millisecond
	settleLimit = 15 * time.Second
	// maxDiagnostics keeps a listing of many failures small.
	maxDiagnostics = 1000
)

// List implements [Source]. It waits a little for logs that are being aggregated.
func (a *Application) List(ctx context.Context, filter Filter) (*Listing, error) {
	if err := filter.Check(); err != nil {
		return nil, err
	}
	listing, err := a.listCluster(ctx, filter)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return a.withKept(listing, err, filter)
}

func (a *Application) listCluster(ctx context.Context, filter Filter) (*Listing, error) {
	deadline := time.Now().Add(settleLimit)
	for moving := true; ; {
		s := &survey{Application: a, filter: filter, Listing: Listing{Application: a.ID, Job: a.Job, Attempts: []Attempt{}}}
		if err := s.run(ctx); err != nil {
			return nil, err
		}
		if !moving || s.settled() {
			return &s.Listing, nil
		}
		// Even if it is over by now, it may not have been when the survey began.
		if moving, _ = a.yarn.Aggregating(ctx, a.ID); !moving {
			continue
		}
		if time.Now().After(deadline) {
			s.gap("its logs are still being aggregated; ask again shortly")
			return &s.Listing, nil
		}
		if err := pause(ctx, settlePoll); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// survey is one look at an application.
type survey struct {
	*Application
	Listing
	filter Filter
	app    yarn.Application
	// started says that it has had a master.
	started bool
	// unreported says why the MapReduce job's tasks are not known, if they are not.
	unreported error
	// archived holds the aggregated logs by container, and unarchived says why there are none.
	archived   map[string]yarn.ContainerLogs
	unarchived error
}

func (s *survey) forgotten() bool { return s.app.State == "" }

func (s *survey) isMapReduce() bool {
	return s.app.Type == "MAPREDUCE" || s.forgotten() && s.app.User != ""
}

// settled reports whether another look would find no more.
func (s *survey) settled() bool {
	return !s.app.Ended() || !s.started || s.isMapReduce() && s.unreported == nil && !slices.ContainsFunc(s.Attempts, func(a Attempt) bool { return a.Missing != "" })
}

func (s *survey) gap(format string, args ...any) {
	s.Gaps = append(s.Gaps, s.Secrets.Hide(fmt.Sprintf(format, args...)))
}

func (s *survey) run(ctx context.Context) (err error) {
	if s.app, err = s.describe(ctx); err != nil {
		return err
	}
	s.Ended = s.forgotten() || s.app.Ended()
	var masters, tasks []Attempt
	var asking errgroup.Group
	asking.Go(func() (err error) { masters, err = s.masters(ctx); return err })
	if s.isMapReduce() {
		asking.Go(func() error { tasks, s.unreported = s.tasks(ctx); return nil })
	}
	if s.Ended {
		asking.Go(func() error { s.readArchives(ctx); return nil })
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	all := slices.Concat(masters, tasks)
	others, err := s.others(ctx, masters, all)
	if err != nil {
		return err
	}
	if all = append(all, others...); len(all) == 0 && s.forgotten() {
		if !errors.Is(s.unarchived, yarn.ErrNotFound) && s.unarchived != nil {
			return fmt.Errorf("the ResourceManager does not know %s, and then: %w", s.ID, s.unarchived)
		}
		return fmt.Errorf("%w: the cluster does not know %s; either the id is wrong, or its logs are %s", ErrGone, s.ID, expired)
	}
	s.started = len(masters) > 0
	s.noteGaps()
	s.choose(all)
	s.findFiles(ctx)
	return ctx.Err()
}

func (s *survey) noteGaps() {
	switch {
	case !s.started:
	case !s.Ended && s.unreported != nil:
		s.gap("its tasks cannot be listed now: %v", s.unreported)
	case s.Ended && s.unarchived != nil && (s.unreported != nil || !s.isMapReduce()):
		s.gap("only its masters can be listed: %s", whyMissing(s.unarchived))
	}
}

func whyMissing(err error) string {
	if errors.Is(err, yarn.ErrNotFound) {
		return expired
	}
	return err.Error()
}

func (s *survey) masters(ctx context.Context) (masters []Attempt, err error) {
	var placed []yarn.Placed
	if !s.forgotten() {
		placed, err = s.yarn.Masters(ctx, s.ID)
	} else if s.isMapReduce() {
		var recorded []mapreduce.Master
		recorded, err = s.jobs.JobOf(s.app).Masters(ctx)
		for _, m := range recorded {
			placed = append(placed, yarn.Placed{Container: m.Container, Node: m.Node})
		}
	}
	for i, p := range placed {
		master := Attempt{ID: p.Container, Type: Master, Status: Failed, Place: Place{Container: p.Container, Node: p.Node}}
		if i == len(placed)-1 {
			if master.Status = Running; s.Ended {
				master.Status, master.Diagnostics = statusOf(string(s.app.FinalStatus), Unknown), s.brief(s.app.Diagnostics)
			}
		}
		masters = append(masters, master)
	}
	return masters, err
}

func statusOf(state string, otherwise Status) Status {
	if slices.Contains([]Status{Succeeded, Failed, Killed}, Status(state)) {
		return Status(state)
	}
	return otherwise
}

func (s *survey) brief(diagnostics string) string {
	text := s.Secrets.Hide(strings.Join(withoutFrames(diagnostics), "\n"))
	return fmt.Sprintf("%.*s", maxDiagnostics, text)
}

// tasks makes one request for each task, since Hadoop has no list of a job's attempts.
func (s *survey) tasks(ctx context.Context) ([]Attempt, error) {
	job := s.jobs.JobOf(s.app)
	tasks, err := job.Tasks(ctx)
	if err != nil {
		return nil, err
	}
	byTask := make([][]Attempt, len(tasks))
	asking, ctx := errgroup.WithContext(ctx)
	asking.SetLimit(parallel)
	for i, task := range tasks {
		asking.Go(func() error {
			attempts, err := job.Attempts(ctx, task.ID)
			for _, a := range attempts {
				if yarn.ApplicationOf(a.Container) == s.ID && taskAttempt.MatchString(a.ID) { // Or else it never ran.
					byTask[i] = append(byTask[i], Attempt{
						ID: a.ID, Type: typeOf(a.ID), Status: statusOf(a.State, Running), Diagnostics: s.brief(a.Diagnostics),
						Place: Place{Container: a.Container, Node: a.Node},
					})
				}
			}
			return err
		})
	}
	err = asking.Wait()
	return slices.Concat(byTask...), err
}

func (s *survey) readArchives(ctx context.Context) {
	var pieces []yarn.ContainerLogs
	pieces, s.unarchived = s.history.OfApplication(ctx, s.ID)
	s.archived = make(map[string]yarn.ContainerLogs, len(pieces))
	for _, piece := range pieces {
		piece.Files = append(piece.Files, s.archived[piece.Container].Files...)
		s.archived[piece.Container] = piece
	}
}

// others returns the containers that are not among the known attempts.
func (s *survey) others(ctx context.Context, masters, known []Attempt) ([]Attempt, error) {
	found := map[string]Attempt{}
	for container := range s.archived {
		found[container] = Attempt{ID: container, Type: Container, Status: Unknown, Place: Place{Container: container}}
	}
	if !s.Ended && !s.isMapReduce() && len(masters) > 0 {
		live, err := s.yarn.LiveContainers(ctx, masters[len(masters)-1].Container)
		if err != nil && !errors.Is(err, yarn.ErrNotFound) {
			return nil, err
		}
		for _, p := range live {
			found[p.Container] = Attempt{ID: p.Container, Type: Container, Status: Running, Place: Place{Container: p.Container, Node: p.Node}}
		}
	}
	for _, attempt := range known {
		delete(found, attempt.Container)
	}
	if len(found) > 0 && s.isMapReduce() {
		for _, master := range masters {
			s.identify(ctx, master.Container, found)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Attempt) int {
		return cmp.Or(slices.Index(Types, a.Type)-slices.Index(Types, b.Type), strings.Compare(a.ID, b.ID))
	}), nil
}

// choose applies the filter. The tasks of an uber job share their master's container, whose logs are listed once.
func (s *survey) choose(all []Attempt) {
	unknown, seen := 0, map[string]bool{}
	s.Attempts = append(s.Attempts, slices.DeleteFunc(all, func(a Attempt) bool {
		passes := s.filter.Passes(a.Type, a.Status)
		if !passes && a.Status == Unknown && allows(s.filter.Types, a.Type) {
			unknown++
		}
		if !passes || seen[a.Container] {
			return true
		}
		seen[a.Container] = true
		return false
	})...)
	if unknown > 0 {
		s.gap("YARN does not say how %d of its containers ended; ask for the status unknown too", unknown)
	}
}

func (s *survey) findFiles(ctx context.Context) {
	var asking errgroup.Group
	asking.SetLimit(parallel)
	for i := range s.Attempts {
		attempt := &s.Attempts[i]
		if archived, ok := s.archived[attempt.Container]; ok {
			attempt.Node, attempt.Archive, attempt.Files = "", archived.NodeID, s.files(archived)
		} else {
			asking.Go(func() error { s.findOnNode(ctx, attempt); return nil })
		}
	}
	_ = asking.Wait() // Each attempt has its own error.
}

func (s *survey) findOnNode(ctx context.Context, attempt *Attempt) {
	attempt.Growing = attempt.Status == Running
	var pieces []yarn.ContainerLogs
	node, err := s.nodes.at(ctx, attempt.Node)
	if err == nil {
		pieces, err = node.OfContainer(ctx, attempt.Container)
	}
	if err == nil && len(pieces) == 0 {
		err = yarn.ErrNotFound
	}
	switch lacks := errors.Is(err, yarn.ErrNotFound); {
	case err == nil:
		attempt.Files = s.files(pieces[0])
	case lacks && attempt.Growing: // It has yet to start.
	case lacks:
		attempt.Missing = whyMissing(cmp.Or(s.unarchived, err))
	default:
		attempt.Missing = "not at the history server, and " + err.Error()
	}
}

func (s *survey) files(logs yarn.ContainerLogs) []File {
	files := make([]File, len(logs.Files))
	for i, file := range logs.Files {
		files[i] = File(file)
	}
	return slices.CompactFunc(s.filter.files(files), func(a, b File) bool { return a.Name == b.Name })
}

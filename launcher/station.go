package launcher

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/internal/proc"
)

// The names of what YARN puts in a launcher's container.
const (
	BinaryLink = "howdah-launcher"
	// SiteLink is the engine's site files, merged into one.
	SiteLink = "howdah-site.xml"
)

const (
	// IdleLimit is how long a launcher stays with nothing to do.
	IdleLimit = 3 * time.Second
	inboxPoll = 10 * time.Millisecond
)

// Posting tells a launcher on a cluster what to serve.
type Posting struct {
	Version int      `json:"version"`
	User    string   `json:"user"`
	Inbox   dfs.Path `json:"inbox"`
	// Task says that the launcher is a map task, and serves one attempt. Otherwise it
	// is its own application master.
	Task  bool          `json:"task,omitempty"`
	Lease time.Duration `json:"lease"`
}

// Argument returns the posting as the launcher's one argument, in which no
// character means anything to a shell.
func (p Posting) Argument() string {
	p.Version = FormatVersion
	data, _ := json.Marshal(p) // It has no field that can fail.
	return postingPrefix + base64.RawURLEncoding.EncodeToString(data)
}

const postingPrefix = "posting-"

func parsePosting(argument string) (p Posting, err error) {
	data, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(argument, postingPrefix))
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	if err == nil && p.Version != FormatVersion {
		err = fmt.Errorf("howdah speaks format %d and this launcher %d; install them together", p.Version, FormatVersion)
	}
	return p, err
}

// station is a launcher in a YARN container.
type station struct {
	*Launcher
	posting Posting
	inbox   Inbox
	// passed holds the offers that are not, or no longer, this launcher's.
	passed map[offer]bool
	// settledIn says that the inbox holds nothing more of an earlier container's.
	settledIn bool
	// unfinished holds the last result of each action that has not succeeded here.
	unfinished map[dfs.Path]Result
}

// serveContainer returns an error to fail the cluster's attempt, so that the cluster starts another.
func serveContainer(ctx context.Context, catalog actions.Catalog, argument string) (err error) {
	posting, err := parsePosting(argument)
	if err != nil {
		return err
	}
	s, err := newStation(catalog, posting)
	if err != nil {
		return err
	}
	if posting.Task {
		s.Reporter = os.Stderr
		return s.serve(ctx)
	}
	master, err := yarn.Register(ctx, s.Cluster.Property)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-master.Lost()
		cancel(errors.New("YARN has given up this launcher"))
	}()
	if err := s.serve(ctx); err != nil {
		return err
	}
	status, diagnostics := s.verdict()
	return master.Finish(ctx, status, diagnostics)
}

func newStation(catalog actions.Catalog, posting Posting) (*station, error) {
	container, err := yarn.ThisContainer()
	if err != nil {
		return nil, err
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	// Hadoop's own tools look for each of the site files.
	conf := filepath.Join(here, "howdah-conf")
	err = errors.Join(proc.AdoptOrphans(), os.Mkdir(conf, folderMode))
	for _, name := range []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml", mapredSite} {
		err = errors.Join(err, os.Symlink(filepath.Join(here, SiteLink), filepath.Join(conf, name)))
	}
	if err != nil {
		return nil, err
	}
	cluster, err := actions.Connect(actions.Site{User: posting.User, ConfDir: conf, Runner: actions.RunnerYARN})
	if err != nil {
		return nil, err
	}
	inbox, err := OpenInbox(cluster, posting.Inbox)
	return &station{
		Launcher: &Launcher{
			Catalog: catalog, Cluster: cluster, Scratch: filepath.Join(here, "howdah-scratch"), Reaper: true, Localized: here,
			Container: Container{Application: container.Application, ID: container.ID, Node: container.Node, Lease: posting.Lease},
		},
		posting: posting, inbox: inbox, passed: map[offer]bool{}, unfinished: map[dfs.Path]Result{},
	}, err
}

// inheritable reports whether a program on a cluster gets one of the container's
// variables. Streaming adds one for every key of the job, all in lower case, and
// the rest would make a program's Hadoop client take itself for the container.
func inheritable(name string) bool {
	fromStreaming := name != "" && name[0] >= 'a' && name[0] <= 'z' && !strings.HasSuffix(name, "_proxy")
	return !fromStreaming && !slices.Contains([]string{"HADOOP_TOKEN_FILE_LOCATION", "HADOOP_ROOT_LOGGER", "HADOOP_CLIENT_OPTS", "CLASSPATH"}, name)
}

func (s *station) serve(ctx context.Context) error {
	for idle := time.Now(); time.Since(idle) < IdleLimit; {
		var next *Assignment
		patience, cancel := context.WithTimeout(ctx, s.posting.Lease)
		err := outage.Wait(patience, func(string) {}, func() (err error) {
			next, err = s.next(patience)
			return err
		})
		cancel()
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return fmt.Errorf("read %s: %w", s.inbox.Path(), err)
		case next == nil && s.posting.Task:
			return nil
		case next == nil:
			time.Sleep(inboxPoll)
			continue
		}
		if err := s.run(ctx, *next); err != nil {
			return err
		}
		idle = time.Now()
	}
	return nil
}

// next returns an attempt to claim, or nil.
func (s *station) next(ctx context.Context) (*Assignment, error) {
	offers, err := s.inbox.offers(ctx)
	if err != nil {
		return nil, err
	}
	// A restarted launcher takes the attempt that it held before any new one.
	var fresh *Assignment
	var freshOffer offer
	for _, o := range offers {
		if s.passed[o] {
			continue
		}
		dir, err := OpenDir(s.Cluster, o.dir)
		if err != nil {
			return nil, err
		}
		switch attempt, mine, err := dir.turn(ctx, o.attempt, s.Container); {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case !mine:
			s.passed[o] = true
		case attempt.Restart > 0 || s.settledIn:
			s.passed[o] = true
			return &Assignment{Dir: o.dir, Attempt: attempt}, nil
		case fresh == nil:
			fresh, freshOffer = &Assignment{Dir: o.dir, Attempt: attempt}, o
		}
	}
	s.passed[freshOffer], s.settledIn = true, true
	return fresh, nil
}

func (s *station) run(ctx context.Context, job Assignment) error {
	spool := filepath.Join(s.Scratch, "spool")
	defer RemoveTree(spool) //nolint:errcheck // YARN removes the container's folder.
	job.Spool = Spool(spool)
	result, err := s.Run(ctx, job, func() {})
	switch {
	case errors.Is(err, ErrTaken):
		return nil
	case err != nil:
		return err
	}
	fmt.Fprintf(os.Stderr, "%s of %s: %s\n", job.Attempt, job.Dir, result.Outcome)
	if delete(s.unfinished, job.Dir); result.Outcome != Succeeded {
		s.unfinished[job.Dir] = result
	}
	if result.Outcome == Lost {
		return errors.New(result.Message)
	}
	return context.Cause(ctx)
}

// verdict is the application's final status: that of its worst action.
func (s *station) verdict() (status yarn.FinalStatus, diagnostics string) {
	status = yarn.Succeeded
	for dir, result := range s.unfinished {
		if result.Outcome == Failed || status == yarn.Succeeded {
			// No message: anybody can read an application's diagnostics.
			diagnostics = strings.TrimSpace(fmt.Sprintf("%s/%s: %s %s", path.Base(dir.Dir().Name), path.Base(dir.Name), result.Outcome, result.Code))
			if status = yarn.Killed; result.Outcome == Failed {
				status = yarn.Failed
			}
		}
	}
	return status, diagnostics
}

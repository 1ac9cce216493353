package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/launcher"
)

const (
	// viewInterval is how often one query follows all launchers and their children.
	viewInterval = 300 * time.Millisecond
	viewLimit    = time.Minute
	// viewAge is how long before an attempt a view may have been taken, to decide on its launcher.
	viewAge = 10 * viewInterval
	// crewStall is how long a crew's launchers may take nothing before it gets more.
	crewStall = 300 * time.Millisecond

	launcherTag = launcher.Tag + "-launcher"
)

// fleet is one user's launchers on one cluster.
type fleet struct {
	*Runner
	cluster *actions.Cluster
	// shipping keeps a wide fork from uploading the launcher many times at once.
	shipping  sync.Mutex
	queues    queues
	siteFiles func() (hadoop.Conf, error)

	mu         sync.Mutex
	crews      map[string]*crew // By tag.
	latest     *view
	refreshing bool
	// coming holds the launchers that have been admitted, and that the view may not show yet.
	coming map[*errand]*arrival
	// placed holds the queue in which the scheduler last put a launcher, by the queue that it asked for.
	placed map[string]string
	// selfServing holds the root jobs whose launchers fetch all files themselves.
	selfServing map[string]bool
}

// crew is the launchers that serve one inbox: one root job's of one container's
// shape, or the one of a map-only job.
type crew struct {
	root, tag string
	inbox     launcher.Inbox
	container actions.Container
	task      bool

	// These belong to the fleet's lock.
	waiting map[*errand]bool
	// started holds the applications that this process has submitted, and whether each has taken an attempt.
	started   map[string]bool
	lastTaken time.Time
}

type arrival struct {
	crew  *crew
	queue string
	id    string
	// at is when it was submitted, or zero until then.
	at time.Time
}

// view is YARN's live applications that carry Howdah's tag, of every user.
type view struct {
	// at is from before the query: whatever existed then and is not here has ended.
	at     time.Time
	apps   map[string]yarn.Application
	tagged map[string][]yarn.Application
	err    error
}

func newFleet(r *Runner, cluster *actions.Cluster) *fleet {
	return &fleet{
		Runner: r, cluster: cluster, crews: map[string]*crew{}, latest: new(view), coming: map[*errand]*arrival{},
		placed: map[string]string{}, selfServing: map[string]bool{},
		siteFiles: sync.OnceValues(func() (hadoop.Conf, error) { return hadoop.LoadConf(cluster.ConfDir) }),
	}
}

func (f *fleet) crewOf(a runner.Attempt) (*crew, error) {
	c := &crew{root: a.Root, container: a.Work.Container, task: f.cluster.Runner == actions.RunnerMapReduce}
	identity := fmt.Append(nil, a.Dir.Path.Dir().Dir(), a.Root, c.container)
	if c.task {
		identity = fmt.Append(identity, a.Dir.Path, a.Name.Run, " ", a.Name.Number)
	}
	name := fmt.Sprintf("%.16x", sha256.Sum256(identity))
	c.tag = launcher.Tag + "-crew-" + name
	f.mu.Lock()
	defer f.mu.Unlock()
	if known := f.crews[c.tag]; known != nil {
		return known, nil
	}
	var err error
	if c.inbox, err = launcher.OpenInbox(f.cluster, launcher.InboxPath(a.Dir.Path, a.Root, name)); err != nil {
		return nil, err
	}
	c.waiting, c.started, f.crews[c.tag] = map[*errand]bool{}, map[string]bool{}, c
	return c, nil
}

// view returns the latest view at once, and has a stale one refreshed.
func (f *fleet) view() *view {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.refreshing && time.Since(f.latest.at) > viewInterval {
		f.refreshing = true
		go f.refresh()
	}
	return f.latest
}

func (f *fleet) refresh() {
	ctx, cancel := context.WithTimeout(context.Background(), viewLimit)
	defer cancel()
	v := &view{at: time.Now(), apps: map[string]yarn.Application{}, tagged: map[string][]yarn.Application{}}
	var apps []yarn.Application
	apps, v.err = f.cluster.YARN.Applications(ctx, yarn.Query{Tags: []string{launcher.Tag}, States: yarn.LiveStates()})
	for _, app := range apps {
		v.apps[app.ID] = app
		for _, tag := range app.Tags {
			if tag == launcherTag || app.User == f.cluster.User { // Anybody can use any tag.
				v.tagged[tag] = append(v.tagged[tag], app)
			}
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.latest, f.refreshing = v, false
	for tag, apps := range v.tagged {
		if c, app := f.crews[tag], apps[0]; c != nil && (app.State == yarn.StateAccepted || app.State == yarn.StateRunning) {
			f.placed[c.container.Queue] = app.Queue
		}
	}
	if v.err == nil {
		maps.DeleteFunc(f.coming, func(_ *errand, a *arrival) bool { return !a.at.IsZero() && a.at.Before(v.at) })
	}
}

// await says that an errand's attempt is in its inbox.
func (f *fleet) await(e *errand) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e.crew.waiting[e] = true
}

// taken says that a launcher has claimed an errand's attempt.
func (f *fleet) taken(e *errand, application string) {
	f.withdraw(e)
	f.mu.Lock()
	defer f.mu.Unlock()
	e.crew.lastTaken, e.crew.started[application] = time.Now(), true
}

// withdraw says that an errand needs no launcher any more.
func (f *fleet) withdraw(e *errand) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(e.crew.waiting, e)
	if a := f.coming[e]; a != nil && a.at.IsZero() {
		delete(f.coming, e)
	}
}

// note makes an application, if there is one, the crew's to send away.
func (f *fleet) note(c *crew, id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if id != "" && !c.started[id] {
		c.started[id] = false
	}
}

func (f *fleet) hasServed(c *crew, id string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return c.started[id]
}

// fetchOwnFiles keeps an action's files from the nodes for the rest of a job. A node
// that cannot supply one fails the whole container, where a launcher names the file.
func (f *fleet) fetchOwnFiles(root string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.selfServing[root] = true
}

func (f *fleet) fetchesOwnFiles(root string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.selfServing[root]
}

// queueOf returns the queue that the crew's launchers land in. A scheduler may place
// them by rules of its own, as the Fair Scheduler does by default.
func (f *fleet) queueOf(c *crew) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return cmp.Or(f.placed[c.container.Queue], c.container.Queue)
}

func (f *fleet) submitted(e *errand, id string) {
	f.note(e.crew, id)
	f.mu.Lock()
	defer f.mu.Unlock()
	if a := f.coming[e]; a != nil {
		a.id, a.at = id, time.Now()
	}
}

// admit reports whether the errand should start a launcher now, and if it should
// not for want of room, why.
func (f *fleet) admit(ctx context.Context, e *errand) (ok bool, reason string, err error) {
	v := f.view()
	switch {
	case v.err != nil:
		return false, v.err.Error(), nil
	case e.began.Sub(v.at) <= viewAge:
	case time.Since(e.began) > startNotice:
		return false, "the ResourceManager has not answered yet", nil
	default:
		return false, "", nil
	}
	queue, err := f.queues.get(ctx, f.cluster.YARN, f.queueOf(e.crew))
	if err != nil {
		return false, "", err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.coming[e] != nil && f.coming[e].at.IsZero() {
		return true, "", nil // An outage cut its submission short.
	}
	if !f.needsMore(e) {
		for _, app := range f.latest.tagged[e.crew.tag] {
			if !e.crew.started[app.ID] || app.State != yarn.StateRunning {
				return false, e.obstacle(app), nil
			}
		}
		return false, "", nil
	}
	if reason = f.lacksRoom(e.crew, queue); reason == "" {
		f.coming[e] = &arrival{crew: e.crew, queue: queue.Name}
	} else if time.Since(e.began) < runner.QueueNotice {
		return false, "", nil
	}
	return reason == "", reason, nil
}

// unseen yields the admitted launchers that the latest view does not show.
func (f *fleet) unseen(yield func(*arrival) bool) {
	for _, a := range f.coming {
		if _, seen := f.latest.apps[a.id]; !seen && !yield(a) {
			return
		}
	}
}

// needsMore starts a crew's first launcher at once. A launcher costs far more than a
// short action, so others follow only when the first is up and nothing is being taken.
// One of this process's is up once it has taken an attempt: if it cannot, neither could more.
func (f *fleet) needsMore(e *errand) bool {
	c := e.crew
	var up, starting int
	count := func(id string, running bool) {
		if served, own := c.started[id]; served || running && !own {
			up++
		} else {
			starting++
		}
	}
	for _, app := range f.latest.tagged[c.tag] {
		count(app.ID, app.State == yarn.StateRunning)
	}
	for a := range f.unseen {
		if a.crew == c {
			count(a.id, false)
		}
	}
	stalled := time.Since(c.lastTaken) > crewStall && time.Since(e.began) > crewStall
	return up+starting == 0 || !c.task && up > 0 && stalled && starting < len(c.waiting)
}

// release closes a job's inboxes, which sends its launchers away, and kills those
// that are still waiting to start.
func (f *fleet) release(ctx context.Context, root string) {
	f.mu.Lock()
	delete(f.selfServing, root)
	var crews []*crew
	var unused []string
	for tag, c := range f.crews {
		if c.root != root {
			continue
		}
		delete(f.crews, tag)
		crews = append(crews, c)
		for id, used := range c.started {
			if !used && f.latest.apps[id].State != yarn.StateRunning {
				unused = append(unused, id)
			}
		}
	}
	f.mu.Unlock()
	// What fails here costs little: a launcher with nothing to do leaves by itself.
	if len(crews) > 0 {
		if folder, err := launcher.OpenDir(f.cluster, crews[0].inbox.Path().Dir()); err == nil {
			for _, c := range crews {
				_ = c.inbox.Remove(ctx)
			}
			_ = folder.RemoveIfEmpty(ctx)
		}
	}
	for _, id := range unused {
		_ = f.cluster.YARN.Kill(ctx, id)
	}
}

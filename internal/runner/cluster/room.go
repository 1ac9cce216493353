package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/runner"
)

// A launcher waits for the child job that its program starts. If launchers took all
// of a queue, or all of its share for application masters, no child could ever start.
// So launchers always leave room for one child: its master and one task.

// footprint is what an application takes of a queue, in MB.
type footprint struct{ master, task int }

const footprintTag = launcherTag + "-mb-"

// tag lets every Howdah process count the launcher, also before YARN has given it anything.
func (p footprint) tag() string { return fmt.Sprintf("%s%d-%d", footprintTag, p.master, p.task) }

func footprintOf(app yarn.Application) (p footprint) {
	for _, tag := range app.Tags {
		if _, err := fmt.Sscanf(tag, footprintTag+"%d-%d", &p.master, &p.task); err == nil {
			break
		}
	}
	return p
}

func (f *fleet) footprint(c *crew) footprint {
	if c.task {
		return taskFootprint(c.container)
	}
	return footprint{master: c.container.MemoryMB}
}

// checkSize refuses a launcher that is larger than any container of the cluster.
func (f *fleet) checkSize(c *crew, largest yarn.Resources) error {
	switch p := f.footprint(c); {
	case largest.MemoryMB > 0 && max(p.master, p.task) > largest.MemoryMB:
		return fmt.Errorf("the launcher needs a container of %d MB, and YARN's largest has %d; lower <memory.mb> or oozie.launcher.memory.mb, "+
			"or raise yarn.scheduler.maximum-allocation-mb", max(p.master, p.task), largest.MemoryMB)
	case largest.Cores > 0 && c.container.Cores > largest.Cores:
		return fmt.Errorf("the launcher asks for %d cores, and YARN's largest container has %d; lower <vcores> or oozie.launcher.vcores, "+
			"or raise yarn.scheduler.maximum-allocation-vcores", c.container.Cores, largest.Cores)
	}
	return nil
}

// childFootprint is that of a MapReduce job with the site's settings.
func (f *fleet) childFootprint() footprint {
	setting := func(key string, fallback int) int {
		if n, err := strconv.Atoi(f.cluster.Conf[key]); err == nil && n > 0 {
			return n
		}
		return fallback
	}
	return footprint{setting("yarn.app.mapreduce.am.resource.mb", 1536), setting("mapreduce.map.memory.mb", 1024)}
}

// lacksRoom says why the queue cannot take another of the crew's launchers, or gives
// "". It always takes a first one. The fleet's lock is held.
func (f *fleet) lacksRoom(c *crew, queue yarn.Queue) string {
	var held footprint
	var inQueue, own int
	add := func(p footprint) {
		held.master += queue.Allocation(p.master)
		if p.task > 0 {
			held.task += queue.Allocation(p.task)
		}
	}
	// A launcher that is larger than the queue never starts. YARN says so, and it must not hold up others.
	hopeless := func(p footprint) bool { return queue.MaxMemoryMB > 0 && max(p.master, p.task) > queue.MaxMemoryMB }
	count := func(p footprint, in, user string) {
		if user == f.cluster.User {
			own++
		}
		if (in == queue.Name || strings.HasSuffix(queue.Name, "."+in)) && !hopeless(p) {
			inQueue++
			add(p)
		}
	}
	for _, app := range f.latest.tagged[launcherTag] {
		count(footprintOf(app), app.Queue, app.User)
	}
	for a := range f.unseen {
		count(f.footprint(a.crew), a.queue, f.cluster.User)
	}
	add(f.footprint(c))
	add(f.childFootprint())
	switch room := cmp.Or(queue.UserMemoryMB, queue.MaxMemoryMB); {
	case own >= f.options.MaxLaunchers:
		return runner.AllBusy(own)
	case inQueue == 0 || hopeless(f.footprint(c)):
	case queue.MasterMemoryMB > 0 && held.master > queue.MasterMemoryMB:
		return fmt.Sprintf("another launcher would leave no room for a child job: %s", advice(queue))
	// Other children's masters may fill the share, and their tasks still need room.
	case room > 0 && held.task+max(held.master, min(queue.MasterMemoryMB, room-f.childFootprint().task)) > room:
		return fmt.Sprintf("another launcher would leave no room for a child job in the %d MB of the queue %s", room, queue.Name)
	}
	return ""
}

func advice(queue yarn.Queue) string {
	return fmt.Sprintf("application masters may hold only %d MB of the queue %s; raise %s", queue.MasterMemoryMB, queue.Name, queue.ShareSetting)
}

// childObstacle says why a child application of the launcher makes no progress, or gives "".
func (f *fleet) childObstacle(ctx context.Context, launcher, child yarn.Application) string {
	says := func(text string) bool { return strings.Contains(child.Diagnostics, text) }
	switch accepted := child.State == yarn.StateAccepted; {
	// The words of the Capacity Scheduler, and of the Fair Scheduler.
	case accepted && (says("AM resource limit exceeded") || says("exceeds maximum AM resource allowed")):
		return fmt.Sprintf("the child application %s cannot start: %s", child.ID, f.shareAdvice(ctx, child.Queue))
	case time.Since(child.Started) < slowNotice:
	case accepted:
		return fmt.Sprintf("the child application %s is %s: %s", child.ID, child.State, brief(child.Diagnostics))
	case child.Queue == launcher.Queue:
		queue, err := f.queues.get(ctx, f.cluster.YARN, child.Queue)
		size := f.childFootprint()
		onlyMaster := child.AllocatedMB <= queue.Allocation(size.master)
		if err == nil && onlyMaster && queue.MaxMemoryMB > 0 && launcher.AllocatedMB+child.AllocatedMB+queue.Allocation(size.task) > queue.MaxMemoryMB {
			return fmt.Sprintf("the launcher and the master of the child application %s leave no room for a task of %d MB in the %d MB of the queue %s; "+
				"raise the queue's maximum capacity, or lower oozie.launcher.memory.mb", child.ID, size.task, queue.MaxMemoryMB, queue.Name)
		}
	}
	return ""
}

// shareAdvice explains why an application's master is not started.
func (f *fleet) shareAdvice(ctx context.Context, name string) string {
	if queue, err := f.queues.get(ctx, f.cluster.YARN, name); err == nil && queue.MasterMemoryMB > 0 {
		return advice(queue)
	}
	return "the queue's share for application masters is used up; raise yarn.scheduler.capacity.maximum-am-resource-percent"
}

// queueAge is how long a queue's limits are taken to stand.
const queueAge = 10 * time.Second

// queues remembers the limits of queues. Its zero value is ready.
type queues struct {
	mu    sync.Mutex
	known map[string]knownQueue
}

type knownQueue struct {
	yarn.Queue
	at time.Time
}

// get gives no limits for a queue that YARN does not show, which a submission may yet create.
func (q *queues) get(ctx context.Context, client *yarn.Client, name string) (yarn.Queue, error) {
	name = cmp.Or(name, "default")
	q.mu.Lock()
	defer q.mu.Unlock()
	if known := q.known[name]; time.Since(known.at) < queueAge {
		return known.Queue, nil
	}
	queue, err := client.Queue(ctx, name)
	if errors.Is(err, yarn.ErrNotFound) || errors.Is(err, yarn.ErrRefused) {
		queue = yarn.Queue{Name: name}
	} else if err != nil {
		return queue, err
	}
	if q.known == nil {
		q.known = map[string]knownQueue{}
	}
	q.known[name] = knownQueue{queue, time.Now()}
	return queue, nil
}

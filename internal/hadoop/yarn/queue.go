package yarn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// Queue is what a scheduler's queue has room for. A size of 0 is unknown. The
// sizes move with the cluster's nodes and, in an elastic queue, with its load.
type Queue struct {
	// Name is the full name, such as root.default.
	Name string
	// Stopped says that it takes no new applications.
	Stopped bool
	// MaxMemoryMB is the most that all its containers may hold, and UserMemoryMB the most that one user's may.
	MaxMemoryMB, UserMemoryMB int
	// MasterMemoryMB is the most that the application masters of the client's user may
	// hold. The Capacity Scheduler admits a queue's first master even above it.
	MasterMemoryMB int
	// ShareSetting names the setting that raises MasterMemoryMB.
	ShareSetting string
	// A request is raised to MinAllocationMB, and then to a multiple of StepMB.
	MinAllocationMB, StepMB int
}

// Allocation returns the memory that a container is given when it asks for memoryMB.
func (q Queue) Allocation(memoryMB int) int {
	step := max(q.StepMB, 1)
	return (max(memoryMB, q.MinAllocationMB) + step - 1) / step * step
}

// Queue returns the queue that a full or short name stands for; "" is the default
// one. The error is [ErrNotFound] if there is none, though a scheduler may be set
// to create queues on submission, or to place applications by rules of its own.
func (c *Client) Queue(ctx context.Context, name string) (Queue, error) {
	name = cmp.Or(name, "default")
	queue, err := c.queue(ctx, name)
	if err != nil {
		return Queue{}, fmt.Errorf("reading the queue %s: %w", name, err)
	}
	return queue, nil
}

func (c *Client) queue(ctx context.Context, name string) (Queue, error) {
	var reply schedulerReply
	if err := c.get(ctx, "/scheduler", nil, &reply); err != nil {
		return Queue{}, err
	}
	queue, err := reply.find(name, c.user)
	if err != nil {
		return Queue{}, err
	}
	if queue.MinAllocationMB, err = c.megabytes(ctx, "yarn.scheduler.minimum-allocation-mb"); err != nil {
		return Queue{}, err
	}
	queue.StepMB = queue.MinAllocationMB
	if reply.Scheduler.SchedulerInfo.RootQueue != nil {
		queue.StepMB, err = c.megabytes(ctx, "yarn.resource-types.memory-mb.increment-allocation", "yarn.scheduler.increment-allocation-mb")
	}
	return queue, err
}

// megabytes reads the first of some settings that the ResourceManager shows or
// the site files have. Hadoop's default for each of them is 1024.
func (c *Client) megabytes(ctx context.Context, keys ...string) (int, error) {
	for _, key := range keys {
		value, err := c.Setting(ctx, key)
		if errors.Is(err, ErrNotFound) || errors.Is(err, ErrRefused) {
			value = c.site.get(key)
		} else if err != nil {
			return 0, err
		}
		if size, err := strconv.Atoi(strings.TrimSpace(value)); err == nil {
			return size, nil
		}
	}
	return 1024, nil
}

type schedulerReply struct {
	Scheduler struct {
		SchedulerInfo struct {
			Queues    subqueues[capacityQueue]
			RootQueue *fairQueue
		}
	}
}

func (r schedulerReply) find(name, user string) (Queue, error) {
	var leaves []Queue
	info := r.Scheduler.SchedulerInfo
	switch {
	case info.RootQueue != nil:
		leaves = info.RootQueue.leaves()
	case info.Queues != nil:
		leaves = capacityQueue{QueueName: "root", Queues: info.Queues}.leaves("", user)
	default:
		return Queue{Name: name}, nil // a scheduler without queues
	}
	var names []string
	var short []Queue
	for _, leaf := range leaves {
		if leaf.Name == name || leaf.Name == "root."+name {
			return leaf, nil
		}
		if strings.HasSuffix(leaf.Name, "."+name) && info.RootQueue == nil {
			short = append(short, leaf)
		}
		names = append(names, leaf.Name)
	}
	if len(short) == 1 {
		return short[0], nil
	}
	slices.Sort(names)
	if shown := 20; len(names) > shown {
		names = append(names[:shown], "and more")
	}
	return Queue{}, fmt.Errorf("%w; choose one of %s", ErrNotFound, strings.Join(names, ", "))
}

// subqueues is a list of queues, with or without the wrapper that most releases put around it.
type subqueues[Q any] []Q

func (s *subqueues[Q]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]Q)(s))
	}
	var wrapper struct{ Queue hadoop.List[Q] }
	err := json.Unmarshal(data, &wrapper)
	*s = subqueues[Q](wrapper.Queue)
	return err
}

// capacityQueue is a queue of the Capacity Scheduler.
type capacityQueue struct {
	QueueName, State                           string
	Queues                                     subqueues[capacityQueue]
	MinEffectiveCapacity, MaxEffectiveCapacity Resources
	UserLimitFactor                            float64
	// AMResourceLimit is absent from a parent, even one with no children.
	AMResourceLimit     *Resources
	UserAMResourceLimit Resources
	Users               struct {
		User hadoop.List[struct {
			Username        string
			AMResourceLimit Resources
		}]
	}
}

func (q capacityQueue) leaves(parent, user string) (leaves []Queue) {
	name := parent + q.QueueName
	for _, child := range q.Queues {
		leaves = append(leaves, child.leaves(name+".", user)...)
	}
	if q.AMResourceLimit == nil {
		return leaves
	}
	leaf := Queue{
		Name: name, Stopped: q.State != "RUNNING", MaxMemoryMB: q.MaxEffectiveCapacity.MemoryMB,
		ShareSetting: "yarn.scheduler.capacity." + name + ".maximum-am-resource-percent",
	}
	leaf.UserMemoryMB = least(leaf.MaxMemoryMB, int(float64(q.MinEffectiveCapacity.MemoryMB)*q.UserLimitFactor))
	own := q.UserAMResourceLimit.MemoryMB
	for _, active := range q.Users.User {
		if active.Username == user {
			own = cmp.Or(active.AMResourceLimit.MemoryMB, own)
		}
	}
	leaf.MasterMemoryMB = least(q.AMResourceLimit.MemoryMB, own)
	return append(leaves, leaf)
}

// fairQueue is a queue of the Fair Scheduler.
type fairQueue struct {
	QueueName                      string
	ChildQueues                    subqueues[fairQueue]
	MaxResources, ClusterResources Resources
	// AMMaxResources is 0 until the queue has had an application.
	AMMaxResources Resources
}

func (q fairQueue) leaves() (leaves []Queue) {
	for _, child := range q.ChildQueues {
		leaves = append(leaves, child.leaves()...)
	}
	if len(q.ChildQueues) > 0 || q.QueueName == "root" {
		return leaves
	}
	most := least(q.MaxResources.MemoryMB, q.ClusterResources.MemoryMB)
	return []Queue{{
		Name: q.QueueName, MaxMemoryMB: most, UserMemoryMB: most, MasterMemoryMB: max(q.AMMaxResources.MemoryMB, 0),
		ShareSetting: "maxAMShare of " + q.QueueName + " in fair-scheduler.xml",
	}}
}

// least returns the tighter of two limits, where one that is not positive is unknown.
func least(a, b int) int {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}

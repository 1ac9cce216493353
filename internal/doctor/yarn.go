package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

const (
	// launcherMemoryMB is the size of a launcher's container, unless its action asks for another.
	launcherMemoryMB = 1024
	// launcherAddressSpaceMB is what a Go program maps, with a shell beside it.
	launcherAddressSpaceMB = 1344
)

// cluster checks a YARN whose ResourceManager answers.
type cluster struct {
	Options
	site   hadoop.Conf
	client *yarn.Client
}

func checkYARN(ctx context.Context, o Options, site hadoop.Conf) Report {
	const check = "ResourceManager"
	if !o.onCluster() && !yarn.Configured(site.Lookup) {
		return Report{named(check, found(Skipped, "the site files name none"))}
	}
	var active string
	client, err := yarn.NewClient(site.Lookup, o.User)
	if err == nil {
		active, err = client.Active(ctx)
	}
	if err != nil {
		return Report{named(check, failure(err))}
	}
	c := cluster{o, site, client}
	nodes, sample := c.nodes(ctx)
	report := Report{named(check, found(OK, "%s is active", active)), named("nodes", nodes),
		named("scheduler address", c.scheduler(ctx).matters(o.Runner == "yarn"))}
	state, queue := c.queue(ctx)
	report = append(report, named("queue", state.matters(o.onCluster())))
	if state.Status == OK && sample != nil {
		report = append(report, named("room in the queue", c.room(queue).matters(o.onCluster())))
	}
	report = append(report, named("attempts", c.attempts(ctx)))
	if sample != nil {
		report = append(report,
			named("virtual memory", c.virtualMemory(ctx, *sample, queue.Allocation(launcherMemoryMB)).matters(o.onCluster())),
			named("log aggregation", c.logAggregation(ctx, *sample)))
	}
	return append(report, named("history server", c.historyServer(ctx).matters(false)))
}

// nodes also returns a running node, whose settings stand for all, or nil.
func (c cluster) nodes(ctx context.Context) (Finding, *yarn.Node) {
	nodes, err := c.client.Nodes(ctx)
	if err != nil {
		return failure(err), nil
	}
	var running, unhealthy []yarn.Node
	memoryMB := 0
	for _, node := range nodes {
		switch node.State {
		case "RUNNING":
			running, memoryMB = append(running, node), memoryMB+node.MemoryMB
		case "UNHEALTHY":
			unhealthy = append(unhealthy, node)
		}
	}
	f := found(OK, "%d running, with %d MB", len(running), memoryMB)
	if len(unhealthy) > 0 {
		f = found(Warning, "%s; %d unhealthy, such as %s: %s", f.Detail, len(unhealthy), unhealthy[0].Address, unhealthy[0].Health)
	}
	if len(running) == 0 {
		return found(Failed, "%s", f.Detail).fix("start a NodeManager, or mend an unhealthy one"), nil
	}
	return f, &running[0]
}

// scheduler checks from this machine the address that launchers call from the nodes.
func (c cluster) scheduler(ctx context.Context) Finding {
	if _, err := yarn.MasterSettings(c.site.Lookup); err != nil {
		return failure(err)
	}
	addresses, err := yarn.SchedulerAddresses(c.site.Lookup)
	for _, address := range addresses {
		var conn net.Conn
		if conn, err = (&net.Dialer{Timeout: 3 * time.Second}).DialContext(ctx, "tcp", address); err == nil {
			conn.Close()
			return found(OK, "%s takes connections", address)
		}
	}
	return found(Failed, "launchers register at %s, which this machine cannot reach: %v", strings.Join(addresses, " or "), err).
		fix("correct yarn.resourcemanager.scheduler.address, unless a firewall admits only the nodes there")
}

func (c cluster) queue(ctx context.Context) (Finding, yarn.Queue) {
	queue, err := c.client.Queue(ctx, cmp.Or(c.Queue, c.site.First("mapreduce.job.queuename")))
	switch {
	case err != nil:
		return failure(err), queue
	case queue.Stopped:
		return found(Failed, "%s is stopped", queue.Name).fix("use another, or set yarn.scheduler.capacity.%s.state to RUNNING", queue.Name), queue
	case queue.MaxMemoryMB == 0:
		return found(OK, "%s takes applications", queue.Name), queue
	}
	return found(OK, "%s holds up to %d MB", queue.Name, queue.MaxMemoryMB), queue
}

// room checks that an action which starts a MapReduce job can finish.
func (c cluster) room(queue yarn.Queue) Finding {
	const keyChild = "yarn.app.mapreduce.am.resource.mb"
	launcher, launcherTask := queue.Allocation(launcherMemoryMB), 0
	if c.Runner == "mapreduce" {
		launcher, launcherTask = queue.Allocation(mapreduce.MasterMemoryMB), queue.Allocation(mapreduce.StreamingJob{}.TaskMemoryMB())
	}
	child := queue.Allocation(number(c.site.First(keyChild), 1536))
	total := launcher + launcherTask + child + queue.Allocation(number(c.site.First("mapreduce.map.memory.mb"), 1024))
	switch {
	case queue.MasterMemoryMB > 0 && launcher+child > queue.MasterMemoryMB:
		return found(Failed, "application masters may hold %d MB, but a launcher (%d MB) and its child job's master (%d MB) need %d: the child would wait for ever",
			queue.MasterMemoryMB, launcher, child, launcher+child).fix("raise %s, or lower the child's %s", queue.ShareSetting, keyChild)
	case queue.UserMemoryMB > 0 && total > queue.UserMemoryMB:
		return found(Failed, "%s may hold %d MB, but a launcher, its child job's master and one task need %d", c.User, queue.UserMemoryMB, total).
			fix("raise the capacity or the user limit of %s, or use another queue", queue.Name)
	case queue.MasterMemoryMB == 0:
		return found(Skipped, "the scheduler does not show what application masters may hold; a launcher and its child job's master need %d MB", launcher+child)
	}
	return found(OK, "application masters may hold %d MB; a launcher (%d MB) and its child job's master (%d MB) fit", queue.MasterMemoryMB, launcher, child)
}

func (c cluster) attempts(ctx context.Context) Finding {
	key := "yarn.resourcemanager.am.global.max-attempts"
	value, err := c.client.Setting(ctx, key)
	if errors.Is(err, yarn.ErrNotFound) || err == nil && value == "" {
		key = "yarn.resourcemanager.am.max-attempts"
		value, err = c.client.Setting(ctx, key)
	}
	if err != nil {
		return unreadable(err)
	}
	if number(value, 2) < 2 {
		return found(Warning, "YARN gives an application one attempt, so it never restarts a launcher that dies").fix("raise %s to 2 or more", key)
	}
	return found(OK, "YARN gives an application up to %s", value)
}

func (c cluster) virtualMemory(ctx context.Context, node yarn.Node, containerMB int) Finding {
	const keyEnabled, keyRatio = "yarn.nodemanager.vmem-check-enabled", "yarn.nodemanager.vmem-pmem-ratio"
	enabled, enabledErr := c.nodeSetting(ctx, node, keyEnabled)
	ratio, ratioErr := c.nodeSetting(ctx, node, keyRatio)
	// While this is true, a node leaves memory to cgroups, which do not count address space.
	enforced, enforcedErr := c.nodeSetting(ctx, node, "yarn.nodemanager.resource.memory.enforced")
	if err := cmp.Or(enabledErr, ratioErr, enforcedErr); err != nil {
		return unreadable(err)
	}
	if enabled != "true" || enforced == "true" {
		return found(OK, "%s does not limit it", node.Address)
	}
	limitMB := int(float64(containerMB) * number(ratio, 2.1))
	f := found(Warning, "%s kills a launcher whose processes map more than %d MB, which a JVM or a second Go program does", node.Address, limitMB).
		fix("give such actions more memory, or on the nodes raise %s or set %s to false", keyRatio, keyEnabled)
	if limitMB < launcherAddressSpaceMB {
		f.Status, f.Detail = Failed, fmt.Sprintf("%s kills a launcher that maps more than %d MB, and it needs %d", node.Address, limitMB, launcherAddressSpaceMB)
	}
	return f
}

func (c cluster) logAggregation(ctx context.Context, node yarn.Node) Finding {
	const key = "yarn.log-aggregation-enable"
	switch enabled, err := c.nodeSetting(ctx, node, key); {
	case err != nil:
		return unreadable(err)
	case enabled != "true":
		return found(Warning, "it is off, so the logs of child jobs stay on the nodes for only a few hours").fix("set %s to true on the nodes", key)
	}
	return found(OK, "on")
}

func (c cluster) historyServer(ctx context.Context) Finding {
	var address string
	reader, err := mapreduce.NewReader(c.site, c.User)
	if err == nil {
		address, err = reader.HistoryServer(ctx)
	}
	if err != nil {
		return failure(err).fix("run one at mapreduce.jobhistory.webapp.address; without it, the counters of finished MapReduce jobs cannot be read")
	}
	return found(OK, "%s answers", address)
}

// nodeSetting returns a value in lower case, and "" for one that the node's release lacks.
func (c cluster) nodeSetting(ctx context.Context, node yarn.Node, key string) (string, error) {
	value, err := c.client.NodeSetting(ctx, node, key)
	if errors.Is(err, yarn.ErrNotFound) {
		return "", nil
	}
	return strings.ToLower(strings.TrimSpace(value)), err
}

func unreadable(err error) Finding {
	if errors.Is(err, yarn.ErrRefused) {
		return found(Skipped, "the cluster shows its settings only to admins")
	}
	return failure(err).matters(false)
}

// number reads a positive number. Anything else, such as Hadoop's -1 for "not set", gives standard.
func number[N int | float64](text string, standard N) N {
	if n, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && n > 0 {
		return N(n)
	}
	return standard
}

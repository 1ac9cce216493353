package actions

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Container is what an action asks of YARN for its launcher. A zero field leaves
// the choice to the cluster. Actions with equal containers may share a launcher.
type Container struct {
	Queue     string `json:"queue,omitempty"`
	MemoryMB  int    `json:"memoryMB,omitempty"`
	Cores     int    `json:"cores,omitempty"`
	Priority  int    `json:"priority,omitempty"`
	ViewACL   string `json:"viewACL,omitempty"`
	ModifyACL string `json:"modifyACL,omitempty"`
}

const (
	// MinMemoryMB is a launcher's container, unless it runs a JVM. It is also the
	// least that a Go process needs to pass YARN's check of virtual memory.
	MinMemoryMB = 1024
	jvmMemoryMB = 2048
	// reservedMB is the virtual memory that the launcher and a JVM take beyond its heap,
	// with a margin. YARN allows a container 2.1 times its size.
	reservedMB = 3328
	stepMB     = 512
)

// containerOf reads <launcher> and the oozie.launcher keys of Oozie 5, then those of
// Oozie 4, then the action's own Hadoop keys, as LauncherConfigurationInjector does.
func containerOf(get func(key string) string) (c Container, err error) {
	text := func(own string, hadoop ...string) (key, value string) {
		keys := []string{"oozie.launcher." + own}
		for _, key := range hadoop {
			keys = append(keys, "oozie.launcher."+key)
		}
		for _, key := range append(keys, hadoop...) {
			if value := strings.TrimSpace(get(key)); value != "" {
				return key, value
			}
		}
		return "", ""
	}
	number := func(key, value string) int {
		n, parseErr := strconv.ParseUint(cmp.Or(priorities[value], value, "0"), 10, 31)
		if parseErr != nil {
			err = fmt.Errorf("%s is %q; give a whole number", key, value)
		}
		return int(n)
	}
	_, c.Queue = text("queue", "mapreduce.job.queuename", "mapred.job.queue.name", "mapred.fairscheduler.pool")
	_, c.ViewACL = text("view.acl", "mapreduce.job.acl-view-job")
	_, c.ModifyACL = text("modify.acl", "mapreduce.job.acl-modify-job")
	c.MemoryMB = number(text("memory.mb", "mapreduce.map.memory.mb", "mapred.job.map.memory.mb", "yarn.app.mapreduce.am.resource.mb"))
	c.Cores = number(text("vcores", "mapreduce.map.cpu.vcores", "yarn.app.mapreduce.am.resource.cpu-vcores"))
	c.Priority = number(text("priority", "mapreduce.job.priority", "mapred.job.priority"))
	return c, err
}

// priorities are MapReduce's names for YARN's numbers.
var priorities = map[string]string{"DEFAULT": "0", "VERY_LOW": "1", "LOW": "2", "NORMAL": "3", "HIGH": "4", "VERY_HIGH": "5"}

// fit gives the work a container that its program can live in. As in Oozie, a
// JVM's heap is 80% of it, unless an option says otherwise. Where YARN checks virtual
// memory, a small container then grows by what Oozie's launcher did not need.
func (w *Work) fit(checksVirtual bool) {
	if w.Main == nil || w.Main.JVM == nil {
		w.Container.MemoryMB = max(w.Container.MemoryMB, MinMemoryMB)
		return
	}
	w.Container.MemoryMB = max(cmp.Or(w.Container.MemoryMB, jvmMemoryMB), MinMemoryMB)
	heap := w.Container.MemoryMB * 8 / 10
	if checksVirtual {
		least := (heap + reservedMB) * 10 / 21
		w.Container.MemoryMB = max(w.Container.MemoryMB, (least+stepMB-1)/stepMB*stepMB)
	}
	// The program's own options come later, and win. The other two keep what the JVM
	// only reserves within YARN's limit on virtual memory.
	w.Main.JVM.Options = append([]string{
		fmt.Sprintf("-Xmx%dm", heap), "-XX:CompressedClassSpaceSize=256m", "-XX:ReservedCodeCacheSize=128m",
	}, w.Main.JVM.Options...)
}

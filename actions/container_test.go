package actions

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestContainerKeys(t *testing.T) {
	read := func(conf map[string]string) (Container, error) {
		return containerOf(func(key string) string { return conf[key] })
	}
	c, err := read(map[string]string{
		"mapred.job.queue.name": "children", "oozie.launcher.mapred.job.queue.name": " launchers ",
		"oozie.launcher.mapreduce.map.memory.mb": "3000", "oozie.launcher.memory.mb": "4096",
		"mapreduce.map.cpu.vcores": "2", "oozie.launcher.mapreduce.job.priority": "HIGH", "oozie.launcher.view.acl": "ada ops",
	})
	require.NoError(t, err)
	assert.Equal(t, Container{Queue: "launchers", MemoryMB: 4096, Cores: 2, Priority: 4, ViewACL: "ada ops"}, c)

	_, err = read(map[string]string{"oozie.launcher.memory.mb": "2g"})
	assert.ErrorContains(t, err, `oozie.launcher.memory.mb is "2g"`)
}

func TestASmallJVMsContainerGrowsToPassTheVirtualCheck(t *testing.T) {
	for _, c := range []struct {
		asked   int
		checked bool
		want    int
		heap    string
	}{{0, false, 2048, "-Xmx1638m"}, {0, true, 2560, "-Xmx1638m"}, {1024, true, 2048, "-Xmx819m"}, {4000, true, 4000, "-Xmx3200m"}} {
		w := Work{Main: &Program{JVM: &JVM{}}, Container: Container{MemoryMB: c.asked}}
		w.fit(c.checked)
		assert.Equal(t, c.want, w.Container.MemoryMB)
		assert.Equal(t, c.heap, w.Main.JVM.Options[0])
	}
}

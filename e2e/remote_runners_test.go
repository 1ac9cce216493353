//go:build cluster

package e2e

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/testcluster"
)

func TestRemoteActionsUnderEveryRunner(t *testing.T) {
	forRunners(t, "local yarn mapreduce", func(t *testing.T, w *yarnWorld, runner string) {
		s, server := startSSHD(w.world), w.startSMTP()
		_, home := testcluster.ScratchIn(t, "/user")
		key := home.Name + "/.ssh/id_ed25519"
		dfstest.Seed(t, w.hdfs, home.Name, dfstest.Tree{".ssh/id_ed25519": w.read("keys/id_ed25519"), ".ssh/known_hosts": w.read("keys/known_hosts")})
		require.NoError(t, w.hdfs.Chmod(t.Context(), key, 0o600))
		// The test cluster's staging folder for MapReduce is closed to other users.
		property := "oozie.launcher.ssh.dir=" + path.Dir(key)
		if user := path.Base(home.Name); runner != "mapreduce" {
			property = "user.name=" + user
			require.NoError(t, w.hdfs.Chown(t.Context(), home.Name, user, ""))
			require.NoError(t, w.hdfs.Chown(t.Context(), key, user, ""))
		}
		code := home.Name + "/code"
		w.write("app/workflow.xml", workflowXML("git",
			actionXML("git", gitXML("", "ssh://"+s.host+w.repository(), "<branch>next</branch>", code), "mail"),
			actionXML("mail", emailXML("ada@example.com", "<attachment>"+code+"/version</attachment>"), "ssh"),
			actionXML("ssh", sshXML(s.host, "echo", "<arg>said=a  b</arg><capture-output/>"), "k"),
			`<kill name="k"><message>${wf:actionData('ssh')['said']}</message></kill>`))
		require.Equal(t, "a  b", w.howdah("run", "app", "--json", "-D", property).expect(1).job().Ending.Message)
		assert.Equal(t, "next", dfstest.Dump(t, w.hdfs, code)["version"])
		assert.Len(t, server.Deliveries(), 1)
	})
}

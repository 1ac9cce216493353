package actions_test

import (
	"context"
	"io/fs"
	"os/user"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/actiontest"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

const sshAction = `<ssh xmlns="uri:oozie:ssh-action:0.2"><host>edge.invalid</host><command>true</command></ssh>`

func gitAction(uri, more string) string {
	return `<git xmlns="uri:oozie:git-action:1.0"><git-uri>` + uri + `</git-uri>` + more + `<destination-uri>/data/code</destination-uri></git>`
}

// refusal runs an action's routine, which must fail before it starts any process.
func refusal(t *testing.T, kit *actiontest.Kit, xml string, change func(*actions.Call)) actions.Failure {
	t.Helper()
	work, err := kit.Describe(t.Context(), xml)
	require.NoError(t, err)
	call := actions.Call{Work: work, Cluster: kit.Cluster(), Dir: t.TempDir(), Patiently: func(_ context.Context, try func() error) error { return try() }}
	if change != nil {
		change(&call)
	}
	err = kit.Catalog.Run(t.Context(), call)
	require.Error(t, err)
	return actions.FailureOf(err)
}

func TestAJobNeverGetsTheKeysOfItsLaunchersAccount(t *testing.T) {
	account, err := user.Current()
	require.NoError(t, err)
	for _, site := range []actions.Site{
		{User: "not-" + account.Username}, {User: account.Username, Runner: actions.RunnerYARN}, {User: account.Username, ClusterOnly: true},
	} {
		failure := refusal(t, actiontest.New(), sshAction, func(call *actions.Call) { call.Cluster.Site = site })
		assert.Equal(t, "AUTH_FAILED", failure.Code)
		assert.Contains(t, failure.Message, "has no key in hdfs://")

		failure = refusal(t, actiontest.New(), sshAction, func(call *actions.Call) {
			call.Cluster.Site, call.Cluster.DefaultFS, call.NameNode = site, dfs.Path{}, dfs.LocalPath("/")
		})
		assert.Contains(t, failure.Message, "may not use this account's keys")
	}
}

func TestKeysMustBePrivate(t *testing.T) {
	kit := actiontest.New()
	kit.Properties["oozie.launcher.ssh.dir"] = "/keys"
	hdfs := kit.HDFS.As(dfstest.User)
	dfstest.Seed(t, hdfs, "/keys", dfstest.Tree{"id_rsa": "key", "known_hosts": ""})
	chmod := func(name string, mode fs.FileMode) { require.NoError(t, hdfs.Chmod(t.Context(), "/keys/"+name, mode)) }

	chmod("id_rsa", 0o640)
	assert.Contains(t, refusal(t, kit, sshAction, nil).Message, "id_rsa: its permissions are too open")
	chmod("id_rsa", 0o604)
	assert.Equal(t, "GIT012", refusal(t, kit, gitAction("git@edge.invalid:a", "<key-path>/keys/id_rsa</key-path>"), nil).Code)
	assert.Equal(t, "GIT011", refusal(t, kit, gitAction("git@edge.invalid:a", "<key-path>/keys/absent</key-path>"), nil).Code)
	chmod("id_rsa", 0o600)
	assert.Contains(t, refusal(t, kit, sshAction, func(call *actions.Call) { call.Cluster.User = "superuser" }).Message, "belongs to "+dfstest.User)
	chmod("known_hosts", 0o666)
	assert.Contains(t, refusal(t, kit, sshAction, nil).Message, "known_hosts: its permissions are too open")
}

func TestWhatASiteMayNotReach(t *testing.T) {
	kit := actiontest.New()
	sandboxed := func(call *actions.Call) { call.Cluster.Sandbox = t.TempDir() }
	assert.Contains(t, refusal(t, kit, sshAction, sandboxed).Message, "sandbox")
	assert.Contains(t, refusal(t, kit, gitAction("https://edge.invalid/a", ""), sandboxed).Message, "sandbox")
	assert.Contains(t, refusal(t, kit, gitAction("/srv/a", ""), func(call *actions.Call) { call.Cluster.ClusterOnly = true }).Message, "only an admin's job")
}

func TestDescribeGit(t *testing.T) {
	kit := actiontest.New()
	work, err := kit.Describe(t.Context(), gitAction("https://ada:hidden@edge.invalid/a", "<branch>v1</branch>"))
	require.NoError(t, err)
	assert.Equal(t, []string{"git", "clone", "--branch", "v1", "https://edge.invalid/a", "/data/code"}, work.Main.Summary())
	assert.Contains(t, work.Main.Routine.Secrets, "hidden")

	_, err = kit.Describe(t.Context(), gitAction("/srv/a", "<branch>--bare</branch>"))
	require.ErrorContains(t, err, "starts with a dash")
	_, err = kit.Describe(t.Context(), gitAction("ext::true", ""))
	require.ErrorContains(t, err, "not a repository's address")
}

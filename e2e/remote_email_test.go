//go:build cluster

package e2e

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/mail"
	"github.com/howdah-project/howdah/internal/mail/mailtest"
)

// startSMTP gives the world's commands a mail server that demands STARTTLS and a login.
func (w *world) startSMTP() *mailtest.Server {
	server := mailtest.Start(w.t, mail.TLSAuto)
	s := server.Settings
	w.env = append(w.env, "HOWDAH_SMTP_HOST="+s.Host, fmt.Sprint("HOWDAH_SMTP_PORT=", s.Port), "HOWDAH_SMTP_CA="+s.CA,
		"HOWDAH_SMTP_USER="+s.User, "HOWDAH_SMTP_PASSWORD="+s.Password)
	return server
}

func emailXML(to, more string) string {
	return `<email xmlns="uri:oozie:email-action:0.2"><to>` + to + `</to><subject>About ${wf:id()}</subject><body>Hello</body>` + more + `</email>`
}

// assertNowhere checks every file under dir.
func assertNowhere(t *testing.T, dir, text string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(name)
			assert.NotContains(t, string(content), text, name)
		}
		return err
	}))
}

func TestEmail(t *testing.T) {
	t.Parallel()
	w := newClusterWorld(t).withSiteFiles()
	server := w.startSMTP()
	w.seed(dfstest.Tree{"report": "rows: 12"})
	w.write("app/workflow.xml", workflowXML("env", actionXML("env", w.shellXML("", "env"), "a"),
		actionXML("a", emailXML("ada@example.com", "<attachment>"+w.root.Name+"/report</attachment>"), "b"),
		actionXML("b", emailXML(mailtest.Unknown, ""), "end")))
	job := w.howdah("run", "app", "--json").expect(1).job()
	assert.EqualValues(t, "EM007", actionOf(t, job, "b").ErrorCode)
	require.Len(t, server.Deliveries(), 1)
	got := server.Deliveries()[0]
	assert.True(t, got.Encrypted)
	assert.Contains(t, got.Data, job.ID)
	assert.Contains(t, got.Data, base64.StdEncoding.EncodeToString([]byte("rows: 12")))
	assertNowhere(t, w.dir, server.Settings.Password)
}

func TestEmailNeedsNoCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := w.startSMTP()
	w.oneAction(emailXML("ada@example.com", ""))
	id := w.howdah("run", "app", "--json", "--sandbox", "box").expect(0).job().ID
	assert.Contains(t, w.read("box/.mail/"+id+".0.a.eml"), "To: <ada@example.com>")
	assert.Empty(t, server.Deliveries())

	w.howdah("run", "app", "-D", fmt.Sprint("nameNode=hdfs://127.0.0.1:", freePort(t))).expect(0)
	assert.Len(t, server.Deliveries(), 1)
}

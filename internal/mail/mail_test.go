package mail_test

import (
	"encoding/base64"
	"mime"
	netmail "net/mail"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/actiontest"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/mail"
	"github.com/howdah-project/howdah/internal/mail/mailtest"
	"github.com/howdah-project/howdah/workflows"
)

const oddName = "data/a\"\r\nX-Extra 1"

var toAda = []string{"ada@example.com"}

func newCall(t *testing.T) actions.Call {
	t.Helper()
	storage := actiontest.NewStorage(dfstest.User)
	dfstest.Seed(t, storage.HDFS.As(dfstest.User), "/", dfstest.Tree{"data/report.csv": "a,b\n1,2\n", oddName: "x"})
	dfstest.Seed(t, storage.Local.As(dfstest.User), "/", dfstest.Tree{"data/report.csv": "local"})
	cluster := storage.Cluster()
	return actions.Call{Work: &actions.Work{NameNode: cluster.DefaultFS}, Cluster: cluster, ID: "job.0.mail"}
}

func send(t *testing.T, settings mail.Settings, call actions.Call, email workflows.Email) error {
	t.Helper()
	sender, err := mail.New(settings)
	require.NoError(t, err)
	return sender.Send(t.Context(), call, email)
}

func headerOf(t *testing.T, data string) netmail.Header {
	t.Helper()
	message, err := netmail.ReadMessage(strings.NewReader(data))
	require.NoError(t, err)
	return message.Header
}

func TestEveryTLSModeDelivers(t *testing.T) {
	for _, mode := range []string{mail.TLSAuto, mail.TLSStart, mail.TLSImplicit, mail.TLSNone} {
		server := mailtest.Start(t, mode)
		require.NoError(t, send(t, server.Settings, newCall(t), workflows.Email{To: toAda}), mode)
		require.Len(t, server.Deliveries(), 1)
		assert.Equal(t, mode != mail.TLSNone, server.Deliveries()[0].Encrypted, mode)
	}
}

func TestMessage(t *testing.T) {
	server, call := mailtest.Start(t, mail.TLSAuto), newCall(t)
	email := workflows.Email{
		To: []string{"Ada <ada@example.com>", "ops"}, CC: []string{"cc@example.com"}, BCC: []string{"blind@example.com"},
		Subject: "Größe\r\nX-Extra: 1", Body: "<p>done</p>\n.\nend", ContentType: "text/html; charset=latin1", Attachments: []string{"/data/report.csv", "/" + oddName},
	}
	for _, call.ID = range []string{"one", "one", "two"} {
		require.NoError(t, send(t, server.Settings, call, email))
	}
	got := server.Deliveries()
	assert.Equal(t, "howdah@example.com", got[0].From)
	assert.Equal(t, []string{"ada@example.com", "ops@example.com", "cc@example.com", "blind@example.com"}, got[0].Recipients)
	assert.NotContains(t, got[0].Data, "blind")
	header := headerOf(t, got[0].Data)
	subject, err := new(mime.WordDecoder).DecodeHeader(header.Get("Subject"))
	require.NoError(t, err)
	assert.Equal(t, "Größe X-Extra: 1", subject)
	assert.NotContains(t, got[0].Data, "\nX-Extra")
	for _, part := range []string{
		"text/html; charset=UTF-8", "<p>done</p>\r\n.\r\nend", `filename="report.csv"`, base64.StdEncoding.EncodeToString([]byte("a,b\n1,2\n")),
	} {
		assert.Contains(t, got[0].Data, part)
	}
	assert.Equal(t, header.Get("Message-ID"), headerOf(t, got[1].Data).Get("Message-ID"))
	assert.NotEqual(t, header.Get("Message-ID"), headerOf(t, got[2].Data).Get("Message-ID"))
}

func TestFailures(t *testing.T) {
	server := mailtest.Start(t, mail.TLSAuto)
	attach := func(paths ...string) workflows.Email { return workflows.Email{To: toAda, Attachments: paths} }
	for _, c := range []struct {
		email      workflows.Email
		settings   mail.Settings
		code, says string
	}{
		{code: "EM001", says: "<to> is empty"},
		{email: workflows.Email{To: []string{"ada@example.com\r\nBcc: x@example.com"}}, code: "EM004", says: "<to>"},
		{email: workflows.Email{To: toAda, ContentType: "text/plain\r\nX-Extra: 1"}, code: "EM005", says: "<content_type>"},
		{email: workflows.Email{To: toAda, CC: []string{mailtest.Unknown}}, code: "EM007", says: "no such mailbox"},
		{email: attach(), settings: mail.Settings{Password: "mistyped"}, code: "EM007", says: "wrong password ****"},
		{email: attach("file:///data/report.csv"), code: "EM008", says: "a local file"},
		{email: attach("/data/absent"), code: "EM008", says: "/data/absent"},
		{email: attach("/data/report.csv", "/data/report.csv"), settings: mail.Settings{MaxAttachments: "12"}, code: "EM008", says: "max-attachments"},
	} {
		err := send(t, c.settings.Or(server.Settings), newCall(t), c.email)
		require.ErrorContains(t, err, c.says)
		assert.Equal(t, c.code, actions.FailureOf(err).Code, c.says)
	}
	untrusting := server.Settings
	untrusting.CA = ""
	require.ErrorContains(t, send(t, untrusting, newCall(t), attach()), "smtp-ca")
	assert.Empty(t, server.Deliveries())

	plain := mailtest.Start(t, mail.TLSNone)
	plain.Settings.Host, plain.Settings.TLS = "::ffff:127.0.0.1", "" // The same server, under a name that counts as another host's.
	require.ErrorContains(t, send(t, plain.Settings, newCall(t), attach()), "does not support STARTTLS")
}

func TestAttachmentsCanBeSwitchedOff(t *testing.T) {
	server := mailtest.Start(t, mail.TLSAuto)
	settings := mail.Settings{MaxAttachments: "0"}.Or(server.Settings)
	require.NoError(t, send(t, settings, newCall(t), workflows.Email{To: toAda, Attachments: []string{"/data/report.csv"}}))
	assert.Contains(t, server.Deliveries()[0].Data, "attachments were left out")
	assert.NotContains(t, server.Deliveries()[0].Data, "report.csv")
}

func TestASandboxKeepsTheMessage(t *testing.T) {
	server, call := mailtest.Start(t, mail.TLSAuto), newCall(t)
	call.Cluster.Sandbox = t.TempDir()
	require.NoError(t, send(t, server.Settings, call, workflows.Email{To: toAda, BCC: []string{"blind@example.com"}}))
	assert.Empty(t, server.Deliveries())
	data, err := os.ReadFile(filepath.Join(call.Cluster.Sandbox, ".mail", "job.0.mail.eml"))
	require.NoError(t, err)
	assert.Equal(t, "<blind@example.com>", headerOf(t, string(data)).Get("X-Howdah-Bcc"))
}

func TestSettings(t *testing.T) {
	for says, settings := range map[string]mail.Settings{
		"in clear":        {Host: "mail.example.com", User: "u", Password: "p", TLS: mail.TLSNone},
		"smtp-tls":        {TLS: "yes"},
		"smtp-from":       {From: "two words"},
		"smtp-user":       {Password: "p"},
		"smtp-ca":         {CA: filepath.Join(t.TempDir(), "absent")},
		"max-attachments": {MaxAttachments: "lots"},
		"smtp-port":       mail.FromOozie(func(key string) string { return map[string]string{"oozie.email.smtp.port": "x"}[key] }),
	} {
		_, err := mail.New(settings)
		require.ErrorContains(t, err, says)
	}
	oozie := mail.FromOozie(func(key string) string {
		return map[string]string{"smtp.host": "old", "smtp.port": "587", "smtp.auth": "true", "smtp.username": "u", "smtp.password": "p"}[strings.TrimPrefix(key, "oozie.email.")]
	})
	assert.Equal(t, mail.Settings{Host: "old", Port: 587, User: "u", Password: "p"}, mail.Settings{}.Or(oozie))
	assert.Equal(t, mail.Settings{Host: "new", Port: 587}, mail.Settings{Host: "new"}.Or(oozie), "a login stays with its host")
}

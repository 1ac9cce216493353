package api_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/server/servertest"
	"github.com/howdah-project/howdah/internal/view"
)

func basic(name, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

func TestTokensWorkAsBearerAndBasicUntilRevoked(t *testing.T) {
	t.Parallel()
	c := start(t)
	id, token := c.submit("?doAs=ada", c.App("app", nil)), c.Token("ada")
	credentials := []string{"Bearer " + token, "bearer " + token, basic("ada", token), basic("", token)}
	for _, credential := range credentials {
		assert.Equal(t, "PREP", c.with("Authorization", credential).status(id))
	}
	// The name beside a token gives nobody's rights.
	c.with("Authorization", basic("ada", c.Token("bob"))).get(job+id).refused(http.StatusUnauthorized, "E0508")

	tokens, err := c.Store.Tokens(t.Context())
	require.NoError(t, err)
	for _, token := range tokens {
		require.NoError(t, c.Store.RemoveToken(token.ID))
	}
	for _, credential := range credentials {
		c.with("Authorization", credential).get(job+id).refused(http.StatusUnauthorized, "E0500")
	}
	assert.NotContains(t, c.Logged(), token)
	assert.NotContains(t, c.Logged(), c.AdminToken)
}

func TestAJobIsClosedToOtherUsers(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.App("child", []string{c.Shell("echo private; touch started; " + servertest.Held)})
	id := c.submit("?action=start&doAs=ada", c.App("parent", []string{`<sub-workflow><app-path>hdfs://nn/apps/child</app-path></sub-workflow>`},
		"oozie.job.acl=carol, dave", "oozie.wf.external.id=nightly"))
	servertest.Eventually(t, "the child exists", func() bool { return len(listed(c.get(jobs))) == 2 })
	family := listed(c.get(jobs))

	eve := c.as("eve")
	for _, id := range family {
		eachRoute(t, id, func(method, path string, _ *openapi3.Operation) {
			if strings.Contains(path, id) {
				body := map[string]string{http.MethodPost: "{}"}[method]
				eve.send(method, path+"?action=kill", body).refused(http.StatusUnauthorized, "E0508")
			}
		})
		for _, rest := range []string{"@a0", "@a0?show=status", "?show=status", "?show=definition", "?show=log", "?show=errorlog", "?show=auditlog"} {
			eve.get(job+id+rest).refused(http.StatusUnauthorized, "E0508")
		}
		eve.send(http.MethodPut, job+id+"?action=rerun", "<configuration/>").refused(http.StatusUnauthorized, "E0508")
	}
	assert.Empty(t, listed(eve.get(jobs+"?filter=user=ada")))
	assert.Zero(t, decode[view.Jobs](eve.get("/howdah/v1/jobs").ok()).Total)
	assert.Empty(t, eve.get(jobs+"?external-id=nightly").ok().field("id"))
	assert.Empty(t, listed(eve.put(jobs+"?action=kill&filter=status=RUNNING")))
	eve.get(job+id+"?doAs=ada").refused(http.StatusUnauthorized, "E0503")
	assert.Equal(t, "RUNNING", c.status(id))

	for _, user := range []caller{c.as("ada"), c.as("dave")} {
		assert.Equal(t, family, listed(user.get(jobs)))
		assert.Equal(t, "ada", user.info(family[0]).User)
		assert.Equal(t, id, user.get(jobs+"?external-id=nightly").ok().field("id"))
	}
	c.as("dave").put(job + id + "?action=kill").ok()
	assert.Equal(t, "dave", c.await(id).Ending.By)
}

func TestOnlyAdminsBringInCode(t *testing.T) {
	t.Parallel()
	c := start(t)
	ada, properties := c.as("ada"), c.App("app", nil)
	own := c.await(c.submit("?action=start&doAs=ada", properties))
	for _, r := range []reply{
		ada.post(jobs, configuration(properties)),
		ada.post(jobs+"?action=dryrun", configuration(properties)),
		ada.post("/howdah/v1/jobs", `{"properties":{}}`),
		ada.post("/howdah/v1/uploads", archive(t)),
		ada.post(ourJob+own.ID+"/rerun", "{}"),
		ada.send(http.MethodPut, job+own.ID+"?action=rerun", "<configuration/>"),
		ada.post("/oozie/v2/validate?file=hdfs://nn/apps/app/workflow.xml", ""),
		ada.put("/oozie/v2/admin/status?systemmode=SAFEMODE"),
	} {
		r.refused(http.StatusUnauthorized, "E0503")
	}
	assert.Equal(t, []string{own.ID}, listed(c.get(jobs)))
	assert.Zero(t, c.info(own.ID).Run)
}

func TestNoPropertyChoosesTheUser(t *testing.T) {
	t.Parallel()
	c := start(t)
	properties := c.App("app", []string{`<fs><touchz path="hdfs://nn/out/${wf:user()}-${theirs}"/></fs>`}, "user.name=hdfs", "theirs=${user.name}")
	done := c.run(properties)
	assert.Equal(t, servertest.Admin, done.User)
	assert.FileExists(t, c.Path("out/"+servertest.Admin+"-hdfs"), "a reference keeps the client's value, as in Oozie")

	secret, _, err := auth.Issue(c.Store, auth.Identity{User: "bob", Admin: true})
	require.NoError(t, err)
	c.with("Authorization", "Bearer "+secret).send(http.MethodPut, job+done.ID+"?action=rerun", configuration(properties)).ok()
	assert.Equal(t, servertest.Admin, c.await(done.ID).User)
	for _, name := range []string{"../hdfs", ""} {
		c.post(jobs+"?doAs="+name, configuration(properties)).refused(http.StatusBadRequest, "E1603")
	}
}

func TestAGatewayReachesOnlyTheJobsOfTheUserItActsFor(t *testing.T) {
	t.Parallel()
	c := start(t)
	adas, bobs := c.submit("?doAs=ada", c.App("app", nil)), c.submit("?doAs=bob", c.App("app", nil))
	assert.Equal(t, []string{bobs}, listed(c.get(jobs+"?doAs=bob")))
	c.get(job+adas+"?doAs=bob").refused(http.StatusUnauthorized, "E0508")
	c.put(job+adas+"?action=kill&doAs=bob").refused(http.StatusUnauthorized, "E0508")
	assert.Equal(t, []string{bobs}, listed(c.put(jobs+"?action=kill&filter=status=PREP&doAs=bob")))
	assert.Equal(t, "PREP", c.status(adas))
}

func trusting(_ *engine.Options, options *api.Options) {
	options.TrustCallers, options.Hosts = true, []string{"howdah.test"}
}

func TestTrustedCallersNameThemselves(t *testing.T) {
	t.Parallel()
	c := start(t, trusting)
	anybody, named := c.stranger(), c.App("app", nil, "user.name=ada")
	assert.Equal(t, "ada", c.info(anybody.submit("", named)).User)
	assert.Equal(t, "bob", c.info(anybody.submit("?user.name=bob", named)).User)
	anybody.post(jobs, configuration(c.App("app", nil))).refused(http.StatusBadRequest, "E1603")

	cookie, _, _ := strings.Cut(anybody.send(http.MethodOptions, jobs+"?user.name=carol", "").ok().header.Get("Set-Cookie"), ";")
	assert.Equal(t, "carol", c.info(anybody.with("Cookie", cookie).submit("", named)).User)
	// A token that is sent is still checked.
	c.with("Authorization", "Bearer wrong").get(jobs).refused(http.StatusUnauthorized, "E0500")

	start(t).stranger().with("Cookie", cookie).get(jobs).refused(http.StatusUnauthorized, "E0500")
}

func TestABrowserCannotBeTurnedOnTheServer(t *testing.T) {
	t.Parallel()
	c := start(t, trusting)
	body := configuration(c.App("app", nil, "user.name=ada"))
	remembered := c.with("Authorization", basic("x", c.AdminToken))
	for _, browser := range []caller{
		c.stranger().with("Origin", "http://other.test"),
		c.stranger().with("Host", "rebound.test:11000"),
		remembered.with("Sec-Fetch-Site", "cross-site"),
	} {
		browser.post(jobs, body).refused(http.StatusUnauthorized, "E0500")
	}
	c.stranger().with("Host", "rebound.test").get(jobs).refused(http.StatusUnauthorized, "E0500")
	remembered.with("Content-Type", "text/plain").post(jobs, body).refused(http.StatusBadRequest, "E0300")
	for _, known := range []caller{c.stranger().with("Host", "HOWDAH.test:1"), c.stranger().with("Host", "[::1]:1"), c.with("Host", "any.test")} {
		assert.Empty(t, listed(known.get(jobs)))
	}
}

func TestSecretsReachNoReplyAndNoLog(t *testing.T) {
	t.Parallel()
	const submitted, spelled = "s3cr3t&submitted", "s3cr3t-in-the-xml"
	c := start(t)
	properties := c.App("app", []string{c.Shell(`echo '${password}' | tee seen; true --password ` + spelled + ` ; exit 1`)},
		"password="+submitted, "url=jdbc:x://db?p=${password}")
	done := c.run(properties)
	for _, target := range []string{
		jobs, job + done.ID, job + done.ID + "@a0", job + done.ID + "?show=definition", job + done.ID + "?show=log",
		ourJob + done.ID + "/history", ourJob + done.ID + "/logs/a0/1/stdout", ourJob + done.ID + "/logs/a0/1/stderr", "/metrics",
	} {
		assert.NotContains(t, c.get(target).ok().body, "s3cr3t", target)
	}

	// A tool that sends back what it was shown does not lose the secret.
	c.Write("seen", "")
	c.send(http.MethodPut, job+done.ID+"?action=rerun", string(done.Conf)).ok()
	c.await(done.ID)
	assert.Equal(t, submitted+"\n", read(t, c.Path("seen")))

	properties.Set("oozie.wf.application.path", "hdfs://nn/nowhere/${password}", "")
	for _, r := range []reply{c.post(jobs, configuration(properties)), c.send(http.MethodPut, job+done.ID+"?action=rerun", configuration(properties))} {
		assert.Contains(t, r.refused(http.StatusBadRequest, "E0504"), "nowhere/****")
	}
	assert.NotContains(t, c.Logged(), "s3cr3t")
}

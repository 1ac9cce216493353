//go:build cluster

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/store"
)

func TestOoziesCommandLineSteersCoordinatorsAndBundles(t *testing.T) {
	t.Parallel()
	w := newClientWorld(t)
	oozie := oozieCLI{w: w, flags: []string{"-username", "admin", "-password", w.server.token}}
	w.seed(dfstest.Tree{
		"daily/coordinator.xml": dailyXML, "all/bundle.xml": bundleXML, "in/01/_SUCCESS": "", "out/01/stale": "old",
		"wf/workflow.xml": workflowXML("a", actionXML("a", `<fs><touchz path="${root}/out/${day}/new"/></fs>`, "end")),
	})
	submit := func(kind, folder, how string) string {
		w.write("job.properties", fmt.Sprintf("root=%s\nend=04\noozie.%s.application.path=${root}/%s", w.root, kind, folder))
		return oozie.says("job", "-config", w.path("job.properties"), how)
	}
	says := func(command, want string) {
		t.Helper()
		assert.Regexp(t, want, oozie.says(strings.Fields(command)...), command)
	}
	assert.Contains(t, submit("coord", "daily", "-dryrun"), "run 3 at 2024-03-03T00:00Z")
	id := regexp.MustCompile(`\S+-C`).FindString(submit("coord", "daily", "-run"))
	require.NotEmpty(t, id)
	w.awaitSuccesses(id, 1)
	says("job -info "+id+" -filter status!=SUCCEEDED", `(?s)Status +: RUNNING.*Concurrency +: 2.*@2 +WAITING.*2024-03-02 00:00 GMT`)
	says("job -info "+id+"@2", `First Missing Dependency +: hdfs:\S+/in/02/_SUCCESS`)
	says("job -suspend "+id, "")
	says("jobs -jobtype coordinator -filter status=SUSPENDED", id+`\s*daily\s+SUSPENDED`)
	says("job -resume "+id, "")
	says("job -update "+id+" -config "+w.path("job.properties")+" -Dcolour=red", `\+colour=red`)
	says("job -kill "+id+" -action 2-3", id+"@3")
	says("job -ignore "+id+" -action 2-3", id+"@2")
	says("job -rerun "+id+" -date 2024-03-01T00:00Z::2024-03-01T12:00Z", id+"@1")
	w.awaitSuccesses(id, 1)
	assert.Equal(t, dfstest.Tree{"new": ""}, w.dump("out/01"))
	assert.Contains(t, w.printed("history", id), `"trash":"hdfs:`)
	says("job -change "+id+" -value endtime=2024-03-05T00:00Z;concurrency=5", "")
	says("job -kill "+id, "")
	final := w.coordinator(id)
	assert.Equal(t, 5, final.Concurrency)
	assert.Equal(t, map[store.RunStatus]int{store.RunSucceeded: 1, store.RunIgnored: 2, store.RunKilled: 1}, final.Runs)

	bundle := regexp.MustCompile(`\S+-B`).FindString(submit("bundle", "all", "-run"))
	says("job -info "+bundle, `(?s)Status +: RUNNING.*-C +RUNNING +1 +DAY`)
	says("job -kill "+bundle, "")
	says("job -rerun "+bundle+" -coordinator member -date 2024-03-02T00:00Z -nocleanup", "member")
	says("jobs -jobtype bundle", bundle+`\s*all\s+RUNNING`)
}

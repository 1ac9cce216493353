package workflows_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

const undecided = "${fs:exists('/x')}"

func TestCertainty(t *testing.T) {
	for want, nodes := range map[string]string{
		"a:sure b:sure end:sure fail:on-error":                  step("a", "b") + step("b", "end") + step("orphan", "end"),
		"a:sure b:maybe c:sure end:sure fail:on-error":          decision("a", undecided, "b", "c") + step("b", "c") + step("c", "end"),
		"a:sure b:maybe end:maybe fail:maybe":                   decision("a", undecided, "b", "fail") + step("b", "end"),
		"a:sure b:never c:sure end:sure fail:on-error":          decision("a", "${v eq 2}", "b", "c") + step("b", "end") + step("c", "end"),
		"a:sure b:sure c:sure j:sure end:sure fail:on-error":    fork("a", "b", "c") + step("b", "j") + step("c", "j") + join("j", "end"),
		"a:sure b:sure c:sure j:maybe end:maybe fail:maybe":     fork("a", "b", "c") + step("b", "j") + decision("c", undecided, "j", "fail") + join("j", "end"),
		"a:sure f:maybe b:maybe fail:on-error j:maybe end:sure": decision("a", undecided, "f", "end") + fork("f", "b", "j") + step("b", "j") + join("j", "end"),
	} {
		var got []string
		for _, visit := range bind(t, app(nodes), submit("v=1")).Survey(workflows.UnknownRuntime{}) {
			got = append(got, visit.Node.Head().Name+":"+string(visit.Certainty))
		}
		assert.Equal(t, want, strings.Join(got, " "))
	}
}

// Without forks, a node is sure exactly if no route from the start to an end avoids it.
func TestSureNodesOfRandomGraphs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		const size = 40
		name := func(i int) string { return fmt.Sprint("n", min(i, size)) }
		var nodes strings.Builder
		nodes.WriteString(decision("a", undecided, name(0), name(1)) + decision(name(size), undecided, "end", "end"))
		for i := range size {
			nodes.WriteString(decision(name(i), undecided, name(i+1+random.IntN(2)), name(i+1+random.IntN(1+random.IntN(6)))))
		}
		job := bind(t, app(nodes.String()), submit())
		for _, visit := range job.Survey(workflows.UnknownRuntime{}) {
			seen := map[string]bool{visit.Node.Head().Name: true}
			var avoids func(string) bool
			avoids = func(at string) bool {
				if seen[at] {
					return false
				}
				seen[at] = true
				next := job.Workflow.Node(at).Transitions()
				return len(next) == 0 || avoids(next[0]) || avoids(next[1])
			}
			require.Equal(t, !avoids("a"), visit.Certainty == workflows.Sure, "%s in %s", visit.Node.Head().Name, nodes.String())
		}
	}
}

func TestSurveyProblems(t *testing.T) {
	job := bind(t, app(
		mkdir("a", "${one}/${two}", "b")+"\n"+
			action("b", shell("<job-xml>late.xml</job-xml>"+conf("user.name=x")+"<exec>${fs:isDir('/x')}</exec>"), "c")+"\n"+
			decision("c", "${v gt '9'}", "d", "e")+"\n"+
			mkdir("d", "${three}", "end")+"\n"+
			`<kill name="e"><message>${four}</message></kill>`,
	), submit("v=10"))
	survey := job.Survey(&cluster{outage: errors.New("outage")})

	var got []string
	for _, p := range survey.Problems() {
		got = append(got, fmt.Sprint(p.Line, " ", p.Severity, " ", p.Code))
	}
	assert.Equal(t, []string{
		"1 error EL_ERROR", "1 error EL_ERROR",
		"2 warning EL_ERROR", "2 warning JA009", "2 warning JA010", "4 warning EL_ERROR", "5 warning E0756",
	}, got)
	assert.Nil(t, survey[0].Resolved)
	assert.Equal(t, "e", survey[2].Target)
	assert.Contains(t, survey[2].Notes[0], "workflow.xml:3: ${v gt '9'}: 10 and 9 are compared as text")
}

func TestPendingValuesReachAChild(t *testing.T) {
	parent := bind(t, app(subWorkflow(conf("id=${v}-${wf:id()}", "v=${wf:run()}"))), submit("v=1"))
	sub := parent.Survey(workflows.UnknownRuntime{})[0].Resolved
	assert.True(t, sub.Pending)
	s, err := parent.Child(sub, "")
	require.NoError(t, err)
	assert.True(t, s.Properties[workflows.ParentProperty].Pending)

	job := bind(t, app(mkdir("a", "${dir}", "b")+decision("b", "${v eq 0}", "end", "fail")), withDefaults(s, "dir=/data/${id}"))
	survey := job.Survey(workflows.UnknownRuntime{})
	assert.Empty(t, survey.Problems())
	assert.Equal(t, prepare.Text{Value: "/data/1-${wf:id()}", Pending: true}, survey[0].Resolved.Body.(*workflows.FS).Block[0].Subject())
	assert.Empty(t, survey[1].Target)
}

func chain(n int) string {
	var nodes strings.Builder
	nodes.WriteString(step("a", "s0"))
	for i := range n {
		nodes.WriteString(action(fmt.Sprint("s", i), shell(`<prepare><delete path="${out}/x"/></prepare><exec>true</exec>`), fmt.Sprint("s", i+1)))
	}
	return app(nodes.String() + step(fmt.Sprint("s", n), "end"))
}

func BenchmarkSurvey(b *testing.B) {
	for _, n := range []int{100, 5000} {
		job := bind(b, chain(n), submit("out=/out"))
		b.Run(fmt.Sprint(n, "actions"), func(b *testing.B) {
			for b.Loop() {
				job.Survey(workflows.UnknownRuntime{})
			}
		})
	}
}

package workflows_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/howdah-project/howdah/workflows"
)

func validate(definition string) workflows.Problems {
	return workflows.Validate("workflow.xml", []byte(definition))
}

func TestValidateReportsEveryMistakeOnce(t *testing.T) {
	assert.Equal(t, []string{
		`workflow.xml:3: E0701: <action> takes no attribute retry-mx; did you mean retry-max?`,
		`workflow.xml:5: E0701: <shell> takes no <exce>; did you mean <exec>?`,
		`workflow.xml:6: E0701: <prepare> comes after <exec> in <shell>; put it before`,
		`workflow.xml:10: E0701: <workflow-app> takes no <acton>; did you mean <action>?`,
		`workflow.xml:14: E0705: the name b is already used on line 10; rename one of the nodes`,
		`workflow.xml:10: E0708: b leads to edn, but there is no such node; did you mean end?`,
		`workflow.xml:11: warning: EL_ERROR: ${wf:usr()}: there is no function wf:usr; did you mean wf:user?`,
	}, lines(validate(`<workflow-app xmlns="uri:oozie:workflow:1.0" name="test">
		<start to="a"/>
		<action name="a" retry-mx="1">
			<shell xmlns="uri:oozie:shell-action:1.0">
				<exce>true</exce>
				<prepare/>
			</shell>
			<ok to="b"/><error to="end"/>
		</action>
		<acton name="b">
			<fs><mkdir path="/${wf:usr()}"/></fs>
			<ok to="edn"/><error to="edn"/>
		</acton>
		<kill name="b"><message>failed</message></kill>
		<end name="end"/>
	</workflow-app>`)))
}

func TestOneMistakeGivesOneProblem(t *testing.T) {
	body := func(xml string) string { return app(action("a", xml, "end")) }
	const sla = `<info xmlns="uri:oozie:sla:0.2"><nominal-time>2024-01-01T00:00Z</nominal-time><should-end>%s</should-end></info>`
	withSLA := func(end string) string {
		return strings.Replace(app(step("a", "end")), "</action>", fmt.Sprintf(sla, end)+"</action>", 1)
	}
	for _, c := range []struct{ in, want string }{
		{"", "E0701: the file holds no XML element"},
		{app("<action>"), "E0701: the XML is not well-formed"},
		{`<!DOCTYPE x [<!ENTITY e SYSTEM "secret">]>` + app(""), "E0700: a DOCTYPE is not allowed"},
		{`<coordinator-app/>`, "E0701: the root element is <coordinator-app>"},
		{inVersion("0.6", app("")), `write xmlns="uri:oozie:workflow:1.0"`},
		{body(`<fs><include xmlns="http://www.w3.org/2001/XInclude" href="secret"/></fs>`), "E0701: an XInclude is not allowed"},
		{body(`<shell><exec>x</exec></shell>`), `write xmlns="uri:oozie:shell-action:1.0"`},
		{body(`<jva/>`), "did you mean <java>?"},
		{body(`<teleport xmlns="uri:example:1"/>`), "E0701: <teleport> of the namespace"},
		{body(``), "<action> has no body"},
		{body(`<fs/><fs/>`), "more than one body"},
		{body(shell(``)), "<shell> has no <exec>"},
		{body(shell(`<exec>a<b/></exec>`)), "write &lt;"},
		{body(shell(`<exec xmlns="">a</exec>`)), "remove its xmlns"},
		{body(shell(`<launcher><vcores>${n}</vcores></launcher><exec>a</exec>`)), "expressions are not evaluated here"},
		{body(`<fs><setrep path="/a" replication-factor="1"/></fs>`), "another version of the schema, such as uri:oozie:workflow:0.5"},
		{body(`<fs><mkdir pth="/a"/></fs>`), "did you mean path?"},
		{body(`<fs><mkdir path="/a"> </mkdir></fs>`), "not even blanks"},
		{body(`<fs>oops</fs>`), `holds "oops"`},
		{inVersion("0.1", body(`<http><http-url>u</http-url><wait/><capture-output/></http>`)), "E0723"},
		{inVersion("0.4", withSLA("1")), "SLA 0.2 needs"},
		{withSLA("${wf:id()}"), "E1004: ${wf:id()}: wf:id cannot be called here"},
		{app(step("a", "${next}")), "expressions are not evaluated here"},
		{app(step("a", "b") + `<task name="b"/>`), "takes no <task>"},
		{app(step("a", "a")), "E0706"},
		{app(step("a", "b") + step("b", "a")), "E0707: b leads back to a (a > b > a)"},
		{app(step("a", strings.Repeat("b", 129)) + step(strings.Repeat("b", 129), "end")), "E0724"},
		{app(fork("a", "b", "c") + step("b", "end") + step("c", "end")), "E0730"},
		{app(fork("a", "b", "c") + step("b", "j") + step("c", "end") + join("j", "end")), "E0737: c leads to the end from inside the fork a"},
		{app(fork("a", "b", "b") + step("b", "j") + join("j", "end")), "E0744"},
		{app(fork("a", "b", "c") + step("b", "d") + step("c", "d") + step("d", "e") + step("e", "j") + join("j", "end")), "E0743: d can be reached twice"},
		{app(decision("a", "x", "f", "j") + fork("f", "fail", "fail") + join("j", "end")), "E0733"},
		{strings.Replace(app(step("a", "end")), `name="a"`, `name="a" retry-interval="5m"`, 1), `E0703: retry-interval is "5m"`},
		{app(mkdir("a", "${1 +}", "end")), "workflow.xml:1: EL_ERROR: ${1 +}: expected a value"},
		{app(mkdir("a", "${coord:nominalTime()}", "end")), "1: EL_ERROR: ${coord:nominalTime()}: coord:nominalTime works only in a coordinator"},
		{app(decision("a", "\n\n${concat(x)}", "end", "fail")), "workflow.xml:3: EL_ERROR"},
		{app(decision("a", "${x}", "b", "end") + mkdir("b", "${no()}", "end")), "warning: EL_ERROR"},
		{app(mkdir("a", "${x ? no() : 1}", "end")), "warning: EL_ERROR"},
		{app(step("a", "end") + mkdir("orphan", "${no()}", "end")), "warning: EL_ERROR"},
		{app(`<kill name="a"><message>${no()}</message></kill>`), "warning: E0756"},
		{app("<global>" + conf("k=${no()}") + "</global>|START|" + step("a", "b") + step("b", "end")), "1: EL_ERROR"},
	} {
		if got := lines(validate(c.in)); assert.Len(t, got, 1, c.in) {
			assert.Contains(t, got[0], c.want)
		}
	}
}

func TestWhatWeAcceptBeyondOozie(t *testing.T) {
	const operations = `<copy source="/a" target="/b"/><delete path="/c" skip-trash="true"/><copy source="/a" target="/d" overwrite="true"/><mkdir path="/c"/>`
	for _, version := range []string{"0.1", "0.2", "0.2.5", "0.3", "0.4", "0.4.5", "0.5", "1.0"} {
		assert.Empty(t, validate(inVersion(version, app(
			action("a", "<fs>"+operations+"</fs>", "b")+
				action("b", "<java><prepare>"+operations+"</prepare><main-class>${a.b}</main-class></java>", "end"),
		))), version)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := app(action("a", shell("<exec>café</exec><argument>a &lt; ${v}\nb</argument>"), "end"))
	declared := func(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` + clean }
	latin1, err := charmap.ISO8859_1.NewEncoder().String(declared("ISO-8859-1"))
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16"))
	require.NoError(t, err)
	for name, definition := range map[string]string{
		"clean":   clean,
		"BOM":     "\uFEFF" + clean,
		"CRLF":    strings.ReplaceAll(clean, "\n", "\r\n"),
		"Latin-1": latin1,
		"UTF-16":  utf16,
		"CDATA":   strings.Replace(clean, "&lt; ${", "<![CDATA[< $]]>{", 1),
		"comment": strings.Replace(clean, "café", "ca<!-- ${no} -->fé", 1),
		"spaces":  strings.Replace(clean, "café", "\n\t café ", 1),
		"prefix":  strings.NewReplacer("<shell xmlns", "<s:shell xmlns:s", "shell>", "s:shell>", "exec>", "s:exec>", "argument>", "s:argument>").Replace(clean),
		"xsi":     strings.Replace(clean, `name="test"`, `name="test" xmlns:x="http://www.w3.org/2001/XMLSchema-instance" x:schemaLocation="a b"`, 1),
	} {
		assert.Equal(t, workflows.KindWorkflow, workflows.KindOf([]byte(definition)), name)
		got := resolve(t, bind(t, definition, submit("v=1")), &cluster{})
		assert.Equal(t, &workflows.Shell{Exec: "café", Arguments: []string{"a < 1\nb"}}, got.Body, name)
	}
}

func TestKindOf(t *testing.T) {
	for in, want := range map[string]workflows.Kind{
		`<!DOCTYPE x><!-- c --><workflow-app><broken`: workflows.KindWorkflow,
		`<c:coordinator-app xmlns:c="x"/>`:            workflows.KindCoordinator,
		`<bundle-app/>`:                               workflows.KindBundle,
		`<configuration/>`:                            workflows.KindOther,
		`a=b`:                                         workflows.KindOther,
	} {
		assert.Equal(t, want, workflows.KindOf([]byte(in)), in)
	}
}

// diamonds has 2^n routes, and n forks that all share one long error handler.
func diamonds(n int) string {
	var nodes strings.Builder
	name := func(kind string, i int) string { return fmt.Sprint(kind, i) }
	nodes.WriteString(step("a", "d0"))
	for i := range n {
		nodes.WriteString(decision(name("d", i), "${x}", name("f", i), name("d", i+1)) + fork(name("f", i), name("s", i), name("j", i)))
		nodes.WriteString(strings.Replace(step(name("s", i), name("j", i)), `"fail"`, `"h0"`, 1))
		nodes.WriteString(join(name("j", i), name("d", i+1)) + step(name("h", i), name("h", i+1)))
	}
	return app(nodes.String() + mkdir(name("d", n), "${no()}", "end") + step(name("h", n), "fail"))
}

func TestManyRoutesAreNotWalkedOneByOne(t *testing.T) {
	assert.Equal(t, workflows.CodeExpression, firstCode(validate(diamonds(2500))))
}

func BenchmarkValidate(b *testing.B) {
	for _, n := range []int{200, 2000, 20000} {
		definition := diamonds(n)
		b.Run(fmt.Sprint(5*n, "nodes"), func(b *testing.B) {
			for b.Loop() {
				validate(definition)
			}
		})
	}
}

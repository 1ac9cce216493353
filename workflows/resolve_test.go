package workflows_test

import (
	"errors"
	"io/fs"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

// elements writes an element for each name, whose text is an expression for that name.
func elements(names string) string {
	var xml strings.Builder
	for name := range strings.FieldsSeq(names) {
		xml.WriteString("<" + name + "> ${'" + name + "'} </" + name + ">")
	}
	return xml.String()
}

func TestEveryTypeIsDecoded(t *testing.T) {
	typed := func(tag, version, children string) string {
		return "<" + tag + ` xmlns="uri:oozie:` + tag + "-action:" + version + `">` + children + "</" + tag + ">"
	}
	one := func(s ...string) []string { return s }
	for xml, want := range map[string]workflows.Body{
		shell(elements("resource-manager name-node") + `<prepare><delete path="/${1}"/></prepare>` + elements("exec argument env-var") +
			"<file>a, ${concat('b', '#c')}</file>" + elements("archive") + "<capture-output/>"): &workflows.Shell{
			Common: workflows.Common{
				NameNode: "name-node", ResourceManager: "resource-manager", Files: one("a", "b#c"), Archives: one("archive"),
				Prepare: prepare.Block{prepare.Delete{Path: prepare.Plain("/1")}},
			},
			Exec: "exec", Arguments: one("argument"), Env: one("env-var"), CaptureOutput: true,
		},
		"<java>" + elements("job-tracker main-class java-opts arg") + "<arg/></java>": &workflows.Java{
			Common: workflows.Common{ResourceManager: "job-tracker"}, MainClass: "main-class", JavaOpts: "java-opts", Arguments: one("arg", ""),
		},
		"<java>" + elements("main-class java-opt") + "<capture-output/></java>":               &workflows.Java{MainClass: "main-class", JavaOpt: one("java-opt"), CaptureOutput: true},
		`<fs><move source="/${1}" target="/${2}"/></fs>`:                                      &workflows.FS{Block: prepare.Block{prepare.Move{Source: prepare.Plain("/1"), Target: prepare.Plain("/2")}}},
		"<sub-workflow>" + elements("app-path") + "<propagate-configuration/></sub-workflow>": &workflows.SubWorkflow{AppPath: prepare.Plain("app-path"), Propagate: true},
		"<pig>" + elements("script param argument") + "</pig>":                                &workflows.Pig{Script: "script", Params: one("param"), Arguments: one("argument")},
		"<map-reduce><streaming>" + elements("mapper reducer record-reader record-reader-mapping env") + "</streaming>" + elements("config-class") + "</map-reduce>": &workflows.MapReduce{
			Streaming:   &workflows.Streaming{Mapper: "mapper", Reducer: "reducer", RecordReader: "record-reader", RecordReaderMappings: one("record-reader-mapping"), Env: one("env")},
			ConfigClass: "config-class",
		},
		"<map-reduce><pipes>" + elements("map reduce inputformat partitioner writer program") + "</pipes></map-reduce>": &workflows.MapReduce{
			Pipes: &workflows.Pipes{Map: "map", Reduce: "reduce", InputFormat: "inputformat", Partitioner: "partitioner", Writer: "writer", Program: "program"},
		},
		typed("spark", "1.0", elements("master mode name class jar spark-opts arg")): &workflows.Spark{
			Master: "master", Mode: "mode", Name: "name", Class: "class", Jar: "jar", Options: "spark-opts", Arguments: one("arg"),
		},
		typed("hive", "0.5", elements("script param argument")):    &workflows.Hive{Script: "script", Params: one("param"), Arguments: one("argument")},
		typed("hive2", "1.0", elements("jdbc-url password query")): &workflows.Hive2{Hive: workflows.Hive{Query: "query"}, JDBCURL: "jdbc-url", Password: "password"},
		typed("sqoop", "0.4", elements("command")):                 &workflows.Sqoop{Command: "command"},
		typed("sqoop", "0.4", elements("arg")):                     &workflows.Sqoop{Arguments: one("arg")},
		typed("distcp", "0.2", elements("java-opts arg")):          &workflows.DistCp{JavaOpts: "java-opts", Arguments: one("arg")},
		typed("git", "1.0", elements("git-uri branch key-path destination-uri")): &workflows.Git{
			URI: "git-uri", Branch: "branch", KeyPath: "key-path", Destination: prepare.Plain("destination-uri"),
		},
		typed("email", "0.2", "<to>a,b</to>"+elements("cc bcc subject body content_type attachment")): &workflows.Email{
			To: one("a", "b"), CC: one("cc"), BCC: one("bcc"), Subject: "subject", Body: "body", ContentType: "content_type", Attachments: one("attachment"),
		},
		typed("ssh", "0.1", elements("host command args")):                    &workflows.SSH{Host: "host", Command: "command", Args: one("args")},
		typed("ssh", "0.2", elements("host command arg")+"<capture-output/>"): &workflows.SSH{Host: "host", Command: "command", Arguments: one("arg"), CaptureOutput: true},
	} {
		got := resolve(t, bind(t, app(action("a", xml, "end")), submit()), &cluster{})
		assert.Equal(t, want, got.Body, xml)
		assert.IsType(t, want, got.Action.Body)
	}
}

func TestAValueIsNeverMarkupNorEvaluatedAgain(t *testing.T) {
	const value = `a&amp;b"/><delete path="/${1+1}`
	job := bind(t, app(mkdir("a", "${wf:conf('v')}", "end")), submit("v="+value))
	assert.Equal(t, prepare.Block{prepare.Mkdir{Path: prepare.Plain(value)}}, resolve(t, job, &cluster{}).Body.(*workflows.FS).Block)
}

func TestHashExpressionsCountOnlyWithoutDollarOnes(t *testing.T) {
	for _, c := range []struct{ global, argument, want string }{
		{"", "a", "1"},
		{"", "${v}", "#{v}"},
		{"<name-node>${v}</name-node>", "a", "#{v}"},
	} {
		job := bind(t, app("<global>"+c.global+"</global>|START|"+action("a", shell("<exec>#{v}</exec><argument>"+c.argument+"</argument>"), "end")), submit("v=1"))
		assert.Equal(t, c.want, resolve(t, job, &cluster{}).Body.(*workflows.Shell).Exec, c)
	}
}

func TestConfigurationLayers(t *testing.T) {
	// Each layer sets the keys from its own number on, so key n shows layer n.
	keys := []string{"1", "2", "3", "4", "5", "6", "oozie.launcher.env", "oozie.launcher.queue", "oozie.launcher.sharelib"}
	from := func(n int, value string) (pairs []string) {
		for _, key := range keys[n-1:] {
			pairs = append(pairs, key+"="+value)
		}
		return pairs
	}
	s := withDefaults(submit("v=job", "5=submitted"), from(5, "default")...)
	s.Site.Configuration = map[workflows.ActionType]workflows.Properties{
		workflows.AnyType:   properties("site", from(1, "any")...),
		workflows.TypeShell: properties("site", from(2, "shell")...),
		workflows.TypeJava:  properties("site", "java=java"),
	}
	job := bind(t, app(
		"<global><launcher><env>global-launcher</env><queue>${overridden}</queue></launcher><job-xml>g.xml</job-xml>"+conf(from(6, "global-${v}")...)+"</global>|START|"+
			action("a", shell("<launcher><queue>launcher</queue><sharelib>launcher</sharelib></launcher><job-xml>${v}.xml</job-xml>"+
				conf(append(from(9, "inline"), "6=")...)+"<exec>x</exec>"), "end"),
	), s)
	rt := &cluster{files: map[string]string{"g.xml": conf(from(3, "${wf:name()}")...), "job.xml": conf(from(4, "own")...)}}

	got := resolve(t, job, rt).Configuration
	for i, want := range [][2]string{
		{"any", "site"}, {"shell", "site"}, {"test", "g.xml:1"}, {"own", "job.xml:1"}, {"default", "config-default.xml:1"},
		{"global-job", "<global>"}, {"global-launcher", "<global>"}, {"launcher", "workflow.xml:1"}, {"inline", "workflow.xml:1"},
	} {
		assert.Equal(t, want, [2]string{got[keys[i]].Value, got[keys[i]].Origin}, keys[i])
	}
	assert.Len(t, got, len(keys))
	assert.Contains(t, job.Survey(rt)[0].Notes, "job.xml:1: 5 is set here, but config-default.xml:1 overrides every job-xml")
}

func TestDefaultsInAnActionsConfiguration(t *testing.T) {
	s := withDefaults(submit("env=prod", "other=job"), "env=dev", "own=${env}", "mixed=${env}/${other}", "late=${wf:id()}", "blanked=x")
	got := resolve(t, bind(t, app(action("a", "<fs>"+conf("blanked=${null}")+"</fs>", "end")), s), &cluster{})
	assert.Equal(t, map[string]string{"env": "dev", "own": "dev", "mixed": "prod/job", "late": "0000001-W"}, values(got.Configuration))
}

var withJobXML = app(action("a", shell("<job-xml>site.xml</job-xml><exec>x</exec>"), "end"))

func TestJobXMLLeavesHadoopsReferences(t *testing.T) {
	rt := &cluster{files: map[string]string{"site.xml": conf("base=/b", "k=${hadoop.tmp.dir} ${system:user.name} ${base} ${v} ${v-1} #{x}")}}
	got := resolve(t, bind(t, withJobXML, submit("v=3", "hadoop=x")), rt)
	assert.Equal(t, "${hadoop.tmp.dir} ${system:user.name} ${base} 3 2 #{x}", got.Configuration.Get("k"))
}

func TestEndpoints(t *testing.T) {
	s := submit()
	s.Site = workflows.Site{NameNode: "site", ResourceManager: "site"}
	global := "<global><job-tracker>global</job-tracker><name-node>global</name-node></global>|START|"
	for definition, want := range map[string][2]string{
		action("a", shell("<exec>x</exec>"), "end"):                                    {"site", "site"},
		global + action("a", shell("<name-node>own</name-node><exec>x</exec>"), "end"): {"own", "global"},
		global + step("a", "end"):                                                      {"global", ""},
	} {
		got := resolve(t, bind(t, app(definition), s), &cluster{})
		assert.Equal(t, want, [2]string{got.NameNode, got.ResourceManager})
	}
}

func withCredentials(cred string) string {
	return strings.Replace(app(`<credentials><credential name="Meta" type="hcat">`+propertyList("uri=${v}")+`</credential>`+
		`<credential name="unused" type="hbase">`+propertyList("k=${no}")+`</credential></credentials>|START|`+
		action("a", shell("<exec>x</exec>"), "end")), `name="a"`, `name="a" cred="`+cred+`"`, 1)
}

func TestCredentials(t *testing.T) {
	got := resolve(t, bind(t, withCredentials("meta"), submit("v=1")), &cluster{})
	assert.Equal(t, []workflows.Credential{{Name: "Meta", Type: "hcat", Properties: properties("workflow.xml:1", "uri=1")}}, got.Credentials)
	assert.Empty(t, resolve(t, bind(t, withCredentials("no"), submit("oozie.credentials.skip=true")), &cluster{}).Credentials)
}

func TestResolveErrors(t *testing.T) {
	outage := errors.New("connection refused")
	site := func(content string) *cluster { return &cluster{files: map[string]string{"site.xml": content}} }
	for _, c := range []struct {
		definition string
		rt         *cluster
		want       string
		cause      error
	}{
		{app(mkdir("a", "${inptu}", "end")), site(""), "workflow.xml:1: EL_ERROR: ${inptu}: the variable inptu is not defined; did you mean input?", nil},
		{app(mkdir("a", "${a.b}", "end")), site(""), "as wf:conf('a.b')", nil},
		{app(mkdir("a", "${out-dir}", "end")), site(""), "as wf:conf('out-dir')", nil},
		{app(mkdir("a", "${blank}", "end")), site(""), "it is empty in -D", nil},
		{app(mkdir("a", "${fs:exists('/a')}", "end")), &cluster{outage: outage}, "EL_ERROR: ${fs:exists('/a')}: fs:exists: connection refused", outage},
		{app(action("a", "<fs><name-node>${wf:conf('nn')}</name-node></fs>", "end")), site(""), "names no cluster", nil},
		{app(action("a", shell(conf("fs.default.name=x")+"<exec>x</exec>"), "end")), site(""), "workflow.xml:1: JA010", nil},
		{withJobXML, site("\n" + conf("oozie.launcher.user.name=root")), "site.xml:2: JA010", nil},
		{withJobXML, site(conf("k=${typo}")), "site.xml:1: EL_ERROR", nil},
		{withJobXML, site("<configuration>"), "site.xml:1: JA009: the XML is not well-formed", nil},
		{withJobXML, &cluster{}, "workflow.xml:1: JA009: the job-xml site.xml cannot be read", fs.ErrNotExist},
		{withJobXML, &cluster{outage: outage}, "JA009", outage},
		{withCredentials("other"), site(""), "JA021", nil},
	} {
		got, err := tryResolve(bind(t, c.definition, submit("input=x", "out-dir=x", "blank= ")), c.rt)
		assert.Nil(t, got)
		require.ErrorAs(t, err, new(*workflows.Error))
		require.ErrorContains(t, err, c.want)
		if c.cause != nil {
			require.ErrorIs(t, err, c.cause)
		}
	}
}

func TestCustomAction(t *testing.T) {
	definition := app(action("a", `<p:ping xmlns:p="uri:example:ping" at="${timestamp()}"><p:name-node> ${timestamp()} </p:name-node></p:ping>`, "end"))
	job := bind(t, definition, submit(), workflows.WithAction("uri:example:ping", "ping"))
	rt := &cluster{}
	got := resolve(t, job, rt)

	body := got.Body.(*workflows.Custom)
	assert.Equal(t, "uri:example:ping", body.Namespace)
	assert.Equal(t, "2024-03-01T12:02Z", body.Element.SelectAttrValue("at", ""))
	assert.Equal(t, got.NameNode, body.Element.SelectElement("name-node").Text())
	assert.Equal(t, 2, rt.ticks, "each expression is evaluated once")
	assert.Equal(t, "${timestamp()}", got.Action.Body.(*workflows.Custom).Element.SelectAttrValue("at", ""))
}

func TestJobsShareAWorkflow(t *testing.T) {
	w := parse(t, app("<global>"+conf("g=${v}")+"</global>|START|"+action("a", shell("<exec>${v}</exec>"), "end")))
	var jobs sync.WaitGroup
	for v := range strings.FieldsSeq("a b c d e f g h") {
		jobs.Go(func() {
			job, _ := workflows.Bind(w, submit("v="+v))
			if got, err := tryResolve(job, &cluster{}); assert.NoError(t, err) {
				assert.Equal(t, v+v, got.Body.(*workflows.Shell).Exec+got.Configuration.Get("g"))
			}
		})
	}
	jobs.Wait()
}

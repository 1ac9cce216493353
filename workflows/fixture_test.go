package workflows_test

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
)

// app wraps nodes in a workflow that starts at "a" and has the nodes "fail" and
// "end". What precedes a "|START|" goes before the start node.
func app(nodes string) string {
	head, rest, found := strings.Cut(nodes, "|START|")
	if !found {
		head, rest = "", nodes
	}
	return `<workflow-app xmlns="uri:oozie:workflow:1.0" name="test">` + head + `<start to="a"/>` + rest +
		`<kill name="fail"><message>failed</message></kill><end name="end"/></workflow-app>`
}

func inVersion(version, definition string) string {
	return strings.Replace(definition, "workflow:1.0", "workflow:"+version, 1)
}

func action(name, body, ok string) string {
	return fmt.Sprintf(`<action name=%q>%s<ok to=%q/><error to="fail"/></action>`, name, body, ok)
}

func step(name, ok string) string { return action(name, "<fs/>", ok) }

func mkdir(name, path, ok string) string {
	return action(name, `<fs><mkdir path="`+path+`"/></fs>`, ok)
}

func shell(children string) string {
	return `<shell xmlns="uri:oozie:shell-action:1.0">` + children + `</shell>`
}

func decision(name, predicate, yes, no string) string {
	return fmt.Sprintf(`<decision name=%q><switch><case to=%q>%s</case><default to=%q/></switch></decision>`, name, yes, predicate, no)
}

func fork(name string, paths ...string) string {
	return `<fork name="` + name + `"><path start="` + strings.Join(paths, `"/><path start="`) + `"/></fork>`
}

func join(name, to string) string { return fmt.Sprintf(`<join name=%q to=%q/>`, name, to) }

// propertyList writes "name=value" pairs, or a bare name, as <property> elements.
func propertyList(pairs ...string) string {
	var text strings.Builder
	for _, pair := range pairs {
		name, value, valued := strings.Cut(pair, "=")
		if valued {
			value = "<value>" + value + "</value>"
		}
		fmt.Fprintf(&text, "<property><name>%s</name>%s</property>", name, value)
	}
	return text.String()
}

func conf(pairs ...string) string {
	return "<configuration>" + propertyList(pairs...) + "</configuration>"
}

func properties(origin string, pairs ...string) workflows.Properties {
	all := workflows.Properties{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		all.Set(name, value, origin)
	}
	return all
}

func submit(pairs ...string) workflows.Submission {
	return workflows.Submission{Properties: properties("-D", pairs...)}
}

func withDefaults(s workflows.Submission, pairs ...string) workflows.Submission {
	s.Defaults = append(s.Defaults, properties("config-default.xml:1", pairs...))
	return s
}

func parse(t testing.TB, definition string, options ...workflows.Option) *workflows.Workflow {
	t.Helper()
	w, problems := workflows.Parse("workflow.xml", []byte(definition), options...)
	require.Empty(t, problems)
	return w
}

func bind(t testing.TB, definition string, s workflows.Submission, options ...workflows.Option) *workflows.Job {
	t.Helper()
	job, problems := workflows.Bind(parse(t, definition, options...), s)
	require.NoError(t, problems.Err())
	return job
}

// tryResolve resolves the action "a".
func tryResolve(job *workflows.Job, rt workflows.Runtime) (*workflows.Resolved, error) {
	return job.Resolve(job.Workflow.Node("a").(*workflows.Action), rt)
}

func resolve(t testing.TB, job *workflows.Job, rt workflows.Runtime) *workflows.Resolved {
	t.Helper()
	resolved, err := tryResolve(job, rt)
	require.NoError(t, err)
	return resolved
}

func firstCode(problems workflows.Problems) string {
	if errs := problems.Errors(); len(errs) > 0 {
		return errs[0].Code
	}
	return ""
}

func lines(problems workflows.Problems) []string {
	var all []string
	for _, p := range problems {
		all = append(all, p.String())
	}
	return all
}

// cluster is a running job's view of a few files, by path.
type cluster struct {
	files     map[string]string
	nodes     map[string]workflows.NodeFacts
	lastError string
	// outage fails every call that would reach the file system.
	outage error
	// ticks counts the calls of Now, each of which is a minute later.
	ticks int
}

func (*cluster) ID() (string, error)              { return "0000001-W", nil }
func (*cluster) AppPath() (string, error)         { return "hdfs://nn/app", nil }
func (*cluster) Run() (int, error)                { return 2, nil }
func (c *cluster) LastErrorNode() (string, error) { return c.lastError, nil }

func (c *cluster) Now() (time.Time, error) {
	c.ticks++
	return time.Date(2024, 3, 1, 14, c.ticks, 59, 0, time.FixedZone("", 2*3600)), nil
}

func (*cluster) CallbackURL(node, status string) (string, error) {
	return "/callback?id=" + node + "&status=" + status, nil
}

func (c *cluster) Node(name string) (workflows.NodeFacts, error) { return c.nodes[name], nil }

func (c *cluster) Exists(pattern string) (bool, error) {
	for name := range c.files {
		if ok, _ := path.Match(pattern, name); ok {
			return true, c.outage
		}
	}
	return false, c.outage
}

func (c *cluster) Stat(name string) (workflows.FileFacts, error) {
	if content, ok := c.files[name]; ok || c.outage != nil {
		return workflows.FileFacts{Size: int64(len(content)), BlockSize: 128}, c.outage
	}
	if size, _ := c.DirSize(name); size > 0 {
		return workflows.FileFacts{IsDir: true, Size: 4096}, nil
	}
	return workflows.FileFacts{}, fs.ErrNotExist
}

func (c *cluster) DirSize(dir string) (size int64, err error) {
	for name, content := range c.files {
		if path.Dir(name) == dir {
			size += int64(len(content))
		}
	}
	return size, c.outage
}

func (c *cluster) HCatExists(uri string) (bool, error) { return c.Exists(uri) }

func (*cluster) HadoopProperty(hostPort, key string) (string, error) {
	return key + "@" + hostPort, nil
}

func (c *cluster) ReadJobXML(reference string) ([]byte, error) {
	if _, err := c.Stat(reference); err != nil {
		return nil, err
	}
	return []byte(c.files[reference]), nil
}

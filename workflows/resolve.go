package workflows

import (
	"cmp"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// Resolved is an action with every expression evaluated.
type Resolved struct {
	Action *Action
	// Body is of the same type as the action's.
	Body Body
	// NameNode and ResourceManager are the first that is given among the action,
	// <global>, the inherited <global> and the [Site]; with none they are empty.
	NameNode, ResourceManager string
	// Configuration has no empty value. Its layers, weakest first: the Site's, the
	// global and then the action's job-xml files, the default files, the global
	// configuration and launcher, the action's launcher and configuration. A
	// sub-workflow gets no site or file layer; email and ssh get none at all.
	Configuration Properties
	Credentials   []Credential
	// Pending says that some value is known only to a running job.
	Pending bool
}

// Credential is an evaluated <credential>.
type Credential struct {
	Name, Type string
	Properties Properties
}

// Resolve evaluates one of the job's actions, anew at each call. Any error is an
// [*Error] with CodeExpression, CodeJobXML, CodeForbiddenKey or CodeCredential.
func (j *Job) Resolve(action *Action, rt Runtime) (*Resolved, error) {
	e := j.atNode(action, rt)
	resolved := e.resolve(action, jobXMLFiles{})
	return resolved, e.err()
}

// resolve returns nil after a failure.
func (e *evaluation) resolve(action *Action, files jobXMLFiles) *Resolved {
	j := e.job
	standalone := is[*Email](action.Body) || is[*SSH](action.Body)
	e.syntax.Deferred = !action.immediate && (standalone || !j.layersAreImmediate())
	r := &Resolved{Action: action, Body: e.decoder().body(action.element, is[*Custom](action.Body))}
	if !standalone {
		own, site := r.Body.Shared(), j.submission.Site
		r.NameNode = e.endpoint(action.element.SelectElement("name-node"), own.NameNode, j.global.NameNode, site.NameNode)
		if !is[*FS](r.Body) {
			r.ResourceManager = e.endpoint(resourceManager(action.element), own.ResourceManager, j.global.ResourceManager, site.ResourceManager)
		}
		r.Configuration = e.configuration(r, files)
		r.Credentials = e.credentials(r)
	}
	if r.Pending = e.pending; len(e.failures) > 0 {
		return nil
	}
	return r
}

func (e *evaluation) decoder() decoder { return decoder{e.job.Workflow.doc, e.text} }

// layersAreImmediate reports whether Oozie would merge a "${" into an action,
// which it then evaluates as one text.
func (j *Job) layersAreImmediate() bool {
	g := j.global
	if immediate(g.NameNode) || immediate(g.ResourceManager) || slices.ContainsFunc(g.JobXML, immediate) ||
		slices.ContainsFunc(g.Configuration, func(s Setting) bool { return immediate(Source{Text: s.Name + " " + s.Value}) }) {
		return true
	}
	for _, p := range j.defaults {
		if immediate(Source{Text: p.Value}) {
			return true
		}
	}
	return false
}

func immediate(s Source) bool { return strings.Contains(s.Text, "${") }

// endpoint picks a name node or a resource manager; own is the value of element.
// An expression that gives nothing must not send the action to another cluster.
func (e *evaluation) endpoint(element *etree.Element, own string, global Source, site string) string {
	written := e.decoder().source(element)
	if trim(written.Text) == "" {
		written, own = global, e.text(global).Trim().Value
	}
	if own == "" && trim(written.Text) != "" {
		e.fail(written.At.errorf(CodeExpression, "%s is empty, so it names no cluster; give it a value", trim(written.Text)))
	}
	return cmp.Or(own, site)
}

const skipCredentialsProperty = "oozie.credentials.skip"

// credentials follows JavaActionExecutor: names ignore case, values may use only
// variables, and without a <credentials> section the cred attribute means nothing.
func (e *evaluation) credentials(r *Resolved) []Credential {
	w := e.job.Workflow
	if w.credentials == nil || is[*FS](r.Body) || is[*SubWorkflow](r.Body) ||
		r.Configuration.flag(skipCredentialsProperty, e.job.Properties.flag(skipCredentialsProperty, false)) {
		return nil
	}
	e.words, e.syntax.Deferred = submissionWords, false
	var credentials []Credential
	for _, name := range r.Action.Credentials {
		var found *etree.Element
		for c := range w.credentials.ChildElementsSeq() {
			if strings.EqualFold(c.SelectAttrValue("name", ""), name) {
				found = c
			}
		}
		if found == nil {
			e.fail(w.place(r.Action.Line).errorf(CodeCredential, "there is no credential named %s; add it to <credentials>", name))
			continue
		}
		d := e.decoder()
		credentials = append(credentials, Credential{found.SelectAttrValue("name", ""), found.SelectAttrValue("type", ""), d.properties(d.settings(found))})
	}
	return credentials
}

package workflows

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/el"
)

const globalOrigin = "<global>"

// forbiddenKeys would let an action choose its user, or a cluster other than the one it names.
var forbiddenKeys = append([]string{"fs.default.name", "yarn.resourcemanager.address"}, userProperties...)

// configuration layers an action's settings, as [Resolved] lists them.
func (e *evaluation) configuration(r *Resolved, files jobXMLFiles) Properties {
	j, merged := e.job, Properties{}
	if is[*SubWorkflow](r.Body) {
		merged.overlay(e.inline(r, nil))
		return merged
	}
	inline := e.inline(r, j.defaults)
	fromFiles := e.jobXML(r, files, inline)
	for name, p := range fromFiles {
		if stronger := inline[name]; stronger.Value != "" && stronger.Value != p.Value && stronger.Origin == j.defaults[name].Origin {
			e.notes = append(e.notes, fmt.Sprintf("%s: %s is set here, but %s overrides every job-xml", p.Origin, name, stronger.Origin))
		}
	}
	slices.Sort(e.notes)
	merged.overlay(j.submission.Site.Configuration[AnyType])
	merged.overlay(j.submission.Site.Configuration[r.Action.Type])
	for _, layer := range []Properties{fromFiles, inline} {
		e.forbid(layer)
		merged.overlay(layer)
	}
	return merged
}

// inline merges the layers that Oozie writes into the action before evaluating it.
// So a value that is overridden is never evaluated, and one that comes out empty
// still displaces the weaker ones.
func (e *evaluation) inline(r *Resolved, defaults Properties) Properties {
	written, own, d := r.Action.Body.Shared(), r.Body.Shared(), e.decoder()
	overridden := func(name string) bool { return written.Configuration.Get(name)+written.Launcher.Get(name) != "" }
	global := e.job.global.Configuration
	inline := make(Properties, len(defaults)+len(global)+len(own.Configuration))
	for _, s := range global {
		if !overridden(s.Name) {
			name, value := d.setting(s)
			inline[name] = Property{value, globalOrigin}
		}
	}
	var computed []string
	for name, p := range defaults {
		if _, set := inline[name]; set || overridden(name) {
			continue
		}
		if !p.Pending && !el.IsPlain(p.Value) {
			computed = append(computed, name)
		}
		inline[name], e.pending = Property{p.Trim(), p.Origin}, e.pending || p.Pending
	}
	slices.Sort(computed)
	for _, name := range computed {
		inline[name] = Property{e.property(defaults[name]).Trim(), defaults[name].Origin}
	}
	maps.Copy(inline, own.Launcher)
	maps.Copy(inline, own.Configuration)
	delete(inline, "")
	return inline
}

func (e *evaluation) property(p Property) prepare.Text {
	return e.text(Source{p.Value, placeOf(p.Origin)})
}

func (e *evaluation) forbid(layer Properties) {
	for _, key := range forbiddenKeys {
		for _, name := range []string{key, launcherPrefix + key} {
			if p := layer[name]; p.Value != "" {
				e.fail(e.job.placeOfSetting(name, p).errorf(CodeForbiddenKey, "an action's configuration may not set %s; remove it", name))
			}
		}
	}
}

func (j *Job) placeOfSetting(name string, p Property) Place {
	if i := slices.IndexFunc(j.global.Configuration, func(s Setting) bool { return s.Name == name }); i >= 0 && p.Origin == globalOrigin {
		return j.global.Configuration[i].At
	}
	return placeOf(p.Origin)
}

// jobXMLFiles has the job-xml files read so far, by reference.
type jobXMLFiles map[string]jobXMLFile

type jobXMLFile struct {
	properties Properties
	names      []string
	// err is the Runtime's.
	err       error
	malformed *Error
}

func (files jobXMLFiles) read(rt Runtime, reference string) jobXMLFile {
	file, done := files[reference]
	if done {
		return file
	}
	data, err := rt.ReadJobXML(reference)
	if file.err = err; err == nil {
		file.properties, file.malformed = readConfiguration(reference, data, CodeJobXML)
		file.names = file.properties.names()
	}
	files[reference] = file
	return file
}

// hadoopName is what Hadoop or Hive would expand: a.b, system:a, env.A:-b.
var hadoopName = regexp.MustCompile(`^[A-Za-z_][\w.:/-]*$`)

// jobXML merges and evaluates an action's job-xml files. Oozie uses a file raw once
// an expression in it fails, and files such as hive-site.xml rely on that. Here only
// a reference that Hadoop can expand later is left as it is.
func (e *evaluation) jobXML(r *Resolved, files jobXMLFiles, inline Properties) Properties {
	var read []jobXMLFile
	for _, reference := range e.jobXMLReferences(r) {
		switch file := files.read(e.rt, reference.Text); {
		case errors.Is(file.err, ErrUnknown):
			e.pending = true
		case errors.Is(file.err, fs.ErrNotExist):
			e.fail(reference.At.errorf(CodeJobXML, "the job-xml %s cannot be read: %w; put the file there or correct its path", reference.Text, file.err))
		case file.err != nil:
			e.fail(reference.At.errorf(CodeJobXML, "the job-xml %s cannot be read: %w", reference.Text, file.err))
		case file.malformed != nil:
			e.fail(file.malformed)
		default:
			read = append(read, file)
		}
	}
	defer func(outer el.Syntax) { e.syntax = outer }(e.syntax)
	e.syntax = el.Syntax{Plain: func(name string) bool {
		if _, variable := e.Variable(name); !hadoopName.MatchString(name) || variable && !strings.ContainsAny(name, ".-") {
			return false
		}
		return strings.ContainsAny(name, ".:") || inline.Get(name) != "" ||
			slices.ContainsFunc(read, func(file jobXMLFile) bool { return file.properties.Get(name) != "" })
	}}
	merged := Properties{}
	for _, file := range read {
		for _, name := range file.names {
			p := file.properties[name]
			if p.Text = e.property(p); p.Value != "" {
				merged[trim(e.text(Source{name, placeOf(p.Origin)}).Value)] = p
			}
		}
	}
	return merged
}

// jobXMLReferences returns the evaluated references, less those that are not yet known.
func (e *evaluation) jobXMLReferences(r *Resolved) []Source {
	var references []Source
	for _, s := range e.job.global.JobXML {
		references = append(references, Source{e.text(s).Trim().Value, s.At})
	}
	for i, element := range r.Action.element.SelectElements("job-xml") {
		references = append(references, Source{r.Body.Shared().JobXML[i], placeIn(e.job.Workflow.doc, element)})
	}
	if e.hasty && len(e.failures) > 0 {
		return nil
	}
	return slices.DeleteFunc(references, func(s Source) bool { return (e.pending || len(e.failures) > 0) && !el.IsPlain(s.Text) })
}

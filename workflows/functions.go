package workflows

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/calendar"
	"github.com/howdah-project/howdah/workflows/el"
	"github.com/howdah-project/howdah/workflows/javaprops"
)

// vocabulary is what an expression can name besides the job's properties.
type vocabulary struct {
	constants map[string]el.Value
	functions map[string]function
	// lookup and conf, if set, are those of [Words].
	lookup func(name string) (el.Function, error)
	conf   string
}

type function struct {
	params []el.Param
	call   func(*evaluation, el.Args) (el.Value, error)
}

// The groups of Hadoop's task counters, before and since Hadoop 2.
const (
	oldTaskCounters = "org.apache.hadoop.mapred.Task$Counter"
	taskCounters    = "org.apache.hadoop.mapreduce.TaskCounter"
)

var (
	// submissionWords serve the application's name, retry attributes and credentials.
	submissionWords = &vocabulary{}
	slaWords        = &vocabulary{constants: map[string]el.Value{"MINUTES": int64(1), "HOURS": int64(60), "DAYS": int64(24 * 60)}}
	nodeWords       = &vocabulary{
		constants: map[string]el.Value{
			"KB": int64(1 << 10), "MB": int64(1 << 20), "GB": int64(1 << 30), "TB": int64(1 << 40), "PB": int64(1 << 50),
			"RECORDS":    prepare.Plain(oldTaskCounters),
			"MAP_IN":     prepare.Plain("MAP_INPUT_RECORDS"),
			"MAP_OUT":    prepare.Plain("MAP_OUTPUT_RECORDS"),
			"REDUCE_IN":  prepare.Plain("REDUCE_INPUT_RECORDS"),
			"REDUCE_OUT": prepare.Plain("REDUCE_OUTPUT_RECORDS"),
			"GROUPS":     prepare.Plain("REDUCE_INPUT_GROUPS"),
		},
		functions: nodeFunctions(),
	}
)

func mergedConstants() map[string]el.Value {
	all := maps.Clone(nodeWords.constants)
	maps.Copy(all, slaWords.constants)
	return all
}

var (
	oneString  = []el.Param{el.String}
	twoStrings = []el.Param{el.String, el.String}
)

func nodeFunctions() map[string]function {
	functions := map[string]function{
		"timestamp": {nil, func(e *evaluation, _ el.Args) (el.Value, error) {
			now, err := e.rt.Now()
			return answerText(calendar.FormatTime(now, e.job.submission.Site.Zone()), err)
		}},
		"toJsonStr":          fromMap(toJSON),
		"toPropertiesStr":    fromMap(func(m el.Map) string { return javaprops.Format(maps.Collect(asProperties(m).All())) }),
		"toConfigurationStr": fromMap(func(m el.Map) string { return configurationElement(asProperties(m).All()) }),

		"wf:id":      {nil, func(e *evaluation, _ el.Args) (el.Value, error) { return answerText(e.rt.ID()) }},
		"wf:appPath": {nil, func(e *evaluation, _ el.Args) (el.Value, error) { return answerText(e.rt.AppPath()) }},
		"wf:name":    {nil, func(e *evaluation, _ el.Args) (el.Value, error) { return e.job.name, nil }},
		"wf:user":    {nil, func(e *evaluation, _ el.Args) (el.Value, error) { return e.job.property(UserProperty), nil }},
		"wf:group": {nil, func(e *evaluation, _ el.Args) (el.Value, error) {
			return e.job.property(groupProperty, aclProperty), nil
		}},
		"wf:conf": {oneString, func(e *evaluation, a el.Args) (el.Value, error) { return e.job.property(a.String(0)), nil }},
		"wf:run": {nil, func(e *evaluation, _ el.Args) (el.Value, error) {
			run, err := e.rt.Run()
			return answer(int64(run), err)
		}},
		"wf:callback": {oneString, func(e *evaluation, a el.Args) (el.Value, error) {
			return answerText(e.rt.CallbackURL(e.node, a.String(0)))
		}},
		"wf:lastErrorNode": {nil, func(e *evaluation, _ el.Args) (el.Value, error) {
			name, err := e.rt.LastErrorNode()
			return answer(orNull(name), err)
		}},
		"wf:transition":           fromNode(func(n NodeFacts) el.Value { return orNull(n.Transition) }),
		"wf:errorCode":            fromNode(func(n NodeFacts) el.Value { return orNull(n.ErrorCode) }),
		"wf:errorMessage":         fromNode(func(n NodeFacts) el.Value { return orNull(n.ErrorMessage) }),
		"wf:actionExternalId":     fromNode(func(n NodeFacts) el.Value { return orNull(n.ExternalID) }),
		"wf:actionExternalStatus": fromNode(func(n NodeFacts) el.Value { return orNull(n.ExternalStatus) }),
		"wf:actionTrackerUri":     fromNode(func(n NodeFacts) el.Value { return orNull(n.TrackerURI) }),
		"wf:actionData":           fromNode(func(n NodeFacts) el.Value { return toMap(n.Data, prepare.Plain) }),

		"fs:exists":    fromPath(func(rt Runtime, pattern string) (el.Value, error) { return rt.Exists(pattern) }),
		"fs:isDir":     fromFile(false, func(f FileFacts) el.Value { return f.IsDir }),
		"fs:fileSize":  fromFile(noSize, func(f FileFacts) el.Value { return f.Size }),
		"fs:blockSize": fromFile(noSize, func(f FileFacts) el.Value { return f.BlockSize }),
		"fs:dirSize":   fromPath(dirSize),
		"hcat:exists":  fromPath(func(rt Runtime, uri string) (el.Value, error) { return rt.HCatExists(uri) }),

		"hadoop:counters": {oneString, counters},
		"hadoop:conf": {twoStrings, func(e *evaluation, a el.Args) (el.Value, error) {
			return answerText(e.rt.HadoopProperty(a.String(0), a.String(1)))
		}},
	}
	for name, f := range el.TextFunctions() {
		functions[name] = function{f.Params, func(_ *evaluation, args el.Args) (el.Value, error) { return f.Call(args) }}
	}
	return functions
}

// runtimeError marks a failure that is the cluster's and not the definition's.
type runtimeError struct{ error }

func (e *runtimeError) Unwrap() error { return e.error }

// answer converts what a [Runtime] returned.
func answer(v el.Value, err error) (el.Value, error) {
	switch {
	case errors.Is(err, ErrUnknown):
		return el.Unknown{}, nil
	case err != nil:
		return nil, &runtimeError{err}
	}
	return v, nil
}

func answerText(s string, err error) (el.Value, error) { return answer(prepare.Plain(s), err) }

func orNull(s string) el.Value {
	if s == "" {
		return nil
	}
	return prepare.Plain(s)
}

// property returns the first of names that is set, or null.
func (j *Job) property(names ...string) el.Value {
	if j.open {
		return el.Unknown{}
	}
	for _, name := range names {
		if p, ok := j.Properties[name]; ok {
			return p.Text
		}
	}
	return nil
}

func fromNode(pick func(NodeFacts) el.Value) function {
	return function{oneString, func(e *evaluation, a el.Args) (el.Value, error) {
		facts, err := e.rt.Node(a.String(0))
		return answer(pick(facts), err)
	}}
}

func toMap[In, Out any](m map[string]In, convert func(In) Out) el.Map {
	converted := make(el.Map, len(m))
	for key, v := range m {
		converted[key] = convert(v)
	}
	return converted
}

// counters also answers RECORDS, which names the task counters as Hadoop 1 did.
func counters(e *evaluation, a el.Args) (el.Value, error) {
	facts, err := e.rt.Node(a.String(0))
	if err == nil && facts.Counters == nil {
		return nil, fmt.Errorf("%q has no counters; name an action that has run", a.String(0))
	}
	groups := toMap(facts.Counters, func(group map[string]int64) el.Map { return toMap(group, func(n int64) int64 { return n }) })
	if groups[oldTaskCounters] == nil && groups[taskCounters] != nil {
		groups[oldTaskCounters] = groups[taskCounters]
	}
	return answer(groups, err)
}

// noSize is the size of a path that is missing.
const noSize = int64(-1)

func fromPath(ask func(Runtime, string) (el.Value, error)) function {
	return function{oneString, func(e *evaluation, a el.Args) (el.Value, error) {
		if a.String(0) == "" {
			return nil, errors.New("the path is empty; give it a value")
		}
		return answer(ask(e.rt, a.String(0)))
	}}
}

func fromFile(missing el.Value, pick func(FileFacts) el.Value) function {
	return fromPath(func(rt Runtime, path string) (el.Value, error) {
		file, err := rt.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return missing, nil
		}
		if file.IsDir {
			file = FileFacts{IsDir: true} // On HDFS a folder has no size, and on a local disk it must not.
		}
		return pick(file), err
	})
}

func dirSize(rt Runtime, path string) (el.Value, error) {
	switch file, err := rt.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) || err == nil && !file.IsDir:
		return noSize, nil
	case err != nil:
		return nil, err
	}
	return rt.DirSize(path)
}

// fromMap makes a function that prints a map. Null and empty text are a nil map.
func fromMap(format func(el.Map) string) function {
	return function{[]el.Param{el.Any}, func(_ *evaluation, a el.Args) (el.Value, error) {
		m, ok := a[0].(el.Map)
		switch {
		case el.IsUnknown(a[0]):
			return el.Unknown{}, nil
		case !ok && el.ToText(a[0]).Value != "":
			return nil, errors.New("the argument is not a map; give it one, such as wf:actionData('node')")
		}
		return prepare.Plain(format(m)), nil
	}}
}

func asProperties(m el.Map) Properties {
	properties := make(Properties, len(m))
	for name, v := range m {
		properties[name] = Property{Text: el.ToText(v)}
	}
	return properties
}

// toJSON escapes slashes, as Oozie's json-simple does.
func toJSON(m el.Map) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(forJSON(m)) // It holds only maps, strings and whole numbers.
	return strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "/", `\/`)
}

func forJSON(v el.Value) any {
	switch v := v.(type) {
	case nil, bool, int64:
		return v
	case el.Map:
		if v == nil {
			return nil
		}
		return toMap(v, forJSON)
	}
	return el.ToText(v).Value
}

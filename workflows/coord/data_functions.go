package coord

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/el"
)

// reading is a function of the event that its first argument names.
type reading func(Event, *arguments) (el.Value, error)

func ofInput(read reading) call {
	return func(x *context, a *arguments) (el.Value, error) {
		return readEvent("<data-in>", append(names(x.c.inputs), x.c.logic.names()...), x.inputs, a, read)
	}
}

func ofOutput(read reading) call {
	return func(x *context, a *arguments) (el.Value, error) {
		var outputs []Event
		if x.run != nil {
			outputs = x.run.Outputs
		}
		return readEvent("<data-out>", names(x.c.outputs), outputs, a, read)
	}
}

func names(events []*event) []string {
	all := make([]string, len(events))
	for i, e := range events {
		all[i] = e.name
	}
	return all
}

// readEvent gives an unknown value for an event that is declared but not yet resolved.
func readEvent(what string, declared []string, events []Event, a *arguments, read reading) (el.Value, error) {
	if !slices.Contains(declared, a.String(0)) {
		return nil, workflows.Unknown(what+" named", a.String(0), declared, "declare it, or correct the name")
	}
	i := slices.IndexFunc(events, func(e Event) bool { return e.Name == a.String(0) })
	if i < 0 || len(events[i].Unresolved) > 0 {
		return el.Unknown{}, nil
	}
	if events[i].Unused {
		// As in Oozie, the workflow gets the call as text, so its variable is still defined.
		return prepare.Plain("${coord:" + a.name + "('" + strings.Join(a.texts(), "', '") + "')}"), nil
	}
	if len(events[i].URIs) == 0 {
		return nil, nil
	}
	return read(events[i], a)
}

func joined(e Event, _ *arguments) (el.Value, error) {
	var pieces []prepare.Text
	for _, path := range e.Paths() {
		pieces = append(pieces, prepare.Plain(","), path)
	}
	return prepare.Concat(pieces[1:]...), nil
}

// partition is an hcat URI with its names as they were written, which is how a workflow gets them.
type partition struct {
	database, table string
	keys, values    []string
}

func isHCat(uri string) bool { return strings.HasPrefix(strings.ToLower(uri), "hcat:") }

func parsePartition(uri string) (partition, error) {
	// Each of several servers may repeat the scheme.
	server := uri[strings.LastIndex(uri, "://")+1:]
	_, path, _ := strings.Cut(strings.TrimPrefix(server, "//"), "/")
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if !isHCat(uri) || len(segments) < 2 || len(segments) > 3 {
		return partition{}, fmt.Errorf("%s is not an hcat URI; give the dataset one such as hcat://host:port/db/table/dt=${YEAR}", uri)
	}
	p := partition{database: segments[0], table: segments[1]}
	for pair := range strings.SplitSeq(strings.Join(segments[2:], ""), ";") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			p.keys, p.values = append(p.keys, key), append(p.values, value)
		}
	}
	return p, nil
}

func (p partition) value(key string) string {
	if i := slices.Index(p.keys, key); i >= 0 {
		return p.values[i]
	}
	return ""
}

// spec writes each key and its value by a format.
func (p partition) spec(format, separator string) string {
	pairs := make([]string, len(p.keys))
	for i, key := range p.keys {
		pairs[i] = fmt.Sprintf(format, key, p.values[i])
	}
	return strings.Join(pairs, separator)
}

// partitionReading gets at least one partition.
type partitionReading func([]partition, *arguments) string

func ofPartitions(read partitionReading) reading {
	return func(e Event, a *arguments) (_ el.Value, err error) {
		partitions := make([]partition, len(e.URIs))
		for i, uri := range e.URIs {
			if partitions[i], err = parsePartition(uri); err != nil {
				return nil, err
			}
		}
		return prepare.Plain(read(partitions, a)), nil
	}
}

func database(ps []partition, _ *arguments) string   { return ps[0].database }
func table(ps []partition, _ *arguments) string      { return ps[0].table }
func keyValue(ps []partition, a *arguments) string   { return ps[0].value(a.String(1)) }
func quotedSpec(ps []partition, _ *arguments) string { return "'" + ps[0].spec("%s=%s", ",") + "'" }

func filter(ps []partition, a *arguments) string {
	format := "%s='%s'"
	if strings.EqualFold(a.String(1), "pig") {
		format = "%s=='%s'"
	}
	terms := make([]string, len(ps))
	for i, p := range ps {
		terms[i] = "(" + p.spec(format, " AND ") + ")"
	}
	return strings.Join(terms, " OR ")
}

func export(ps []partition, a *arguments) string {
	if a.String(1) != "hive-export" {
		a.fail(fmt.Errorf("the type is %.60q; write 'hive-export'", a.String(1)))
	} else if len(ps) > 1 {
		a.fail(errors.New("the input has several partitions; give it one instance"))
	}
	return ps[0].spec("%s='%s'", ",")
}

// extreme finds the least or the greatest value of a key, as text.
func extreme(sign int) partitionReading {
	return func(ps []partition, a *arguments) string {
		key := a.String(1)
		found := slices.MaxFunc(ps, func(p, q partition) int { return sign * strings.Compare(p.value(key), q.value(key)) }).value(key)
		if found == "" {
			a.fail(workflows.Unknown("partition key", key, ps[0].keys, "name one of the dataset's"))
		}
		return found
	}
}

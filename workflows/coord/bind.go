package coord

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
)

// Environment is what a coordinator needs from outside.
type Environment interface {
	// Include reads the file that an <include> names, and returns its name for messages.
	Include(reference string) (file string, data []byte, err error)
	// HadoopProperty returns a setting of the cluster, or "". The coordinator keeps asking it.
	HadoopProperty(key string) string
}

// Bind reads a coordinator, layers its properties, evaluates what Oozie does at
// submission and tries the rest. The coordinator is nil if there is an error.
func Bind(file string, data []byte, submission workflows.Submission, env Environment) (*Coordinator, workflows.Problems) {
	doc, problems := coordinatorDialect().Read(file, data)
	if doc == nil {
		return nil, problems
	}
	scope, problems := doc.Bind(submission, templateFields[:]...)
	if scope == nil {
		return nil, problems
	}
	b := bind(doc, scope, env)
	if problems = b.Problems(); problems.Err() != nil {
		return nil, problems
	}
	return b.c, append(problems, b.warnings...)
}

// Validate makes every check that needs no properties and no included file. A
// definition with a blank start is a template for some tool to fill in, so the values
// of its attributes and controls get only warnings.
func Validate(file string, data []byte) workflows.Problems {
	doc, problems := coordinatorDialect().Read(file, data)
	if doc == nil {
		return problems
	}
	b := bind(doc, doc.Open(), nil)
	problems = b.Problems()
	for i := range problems {
		if problems[i].Code == CodeAttribute && doc.Attribute(doc.Root, "start").Text == "" {
			problems[i].Severity = workflows.SeverityWarning
		}
	}
	return append(problems, b.warnings...)
}

// binder builds a coordinator, as far as mistakes and unknown properties allow.
type binder struct {
	*context
	// read is nil when included files are left unread.
	read     func(reference string) (file string, data []byte, err error)
	datasets map[string]*dataset
	// included has the files read so far; unread says that there are others.
	included []string
	unread   bool
	// partial says that some value was not known, or was wrong.
	partial  bool
	warnings workflows.Problems
}

func bind(doc *workflows.Document, scope *workflows.Scope, env Environment) *binder {
	c := &Coordinator{Version: doc.Version, Properties: scope.Properties(), scope: scope, processing: scope.Site().Zone()}
	c.User, c.Group = scope.Owner()
	b := &binder{context: c.context(), datasets: map[string]*dataset{}}
	if env != nil {
		b.read, c.hadoop = env.Include, env.HadoopProperty
	}
	root := doc.Root
	b.schedule(doc)
	c.Name, _ = b.value(doc.Attribute(root, "name"), inAttribute)
	b.controls(doc, root.SelectElement("controls"))
	if datasets := root.SelectElement("datasets"); datasets != nil {
		b.readDatasets(doc, datasets, true)
	}
	c.inputs = b.events(doc, root.FindElements("input-events/*"))
	if logic := root.SelectElement("input-logic"); logic != nil && len(logic.ChildElements()) > 0 {
		c.logic = b.condition(doc, logic, condition{})
	}
	c.outputs = b.events(doc, root.FindElements("output-events/*"))
	b.action(doc, root.SelectElement("action"))
	if !b.partial && b.Err() == nil {
		first, _ := c.First()
		b.materialize(first.Time, first.Time)
	}
	return b
}

// value evaluates s, and reports whether it is known.
func (b *binder) value(s workflows.Source, where place) (string, bool) {
	text := b.text(s, where)
	b.partial = b.partial || text.Pending
	return text.Value, !text.Pending
}

// parsed evaluates s and converts it, if it is known.
func parsed[T any](b *binder, what string, s workflows.Source, where place, parse func(string) (T, error)) (v T, ok bool) {
	text, ok := b.value(s, where)
	if !ok {
		return v, false
	}
	v, err := parse(text)
	if err != nil {
		b.Fail(s.At, CodeAttribute, "%s: %w", what, err)
	}
	return v, err == nil
}

func parseTime(text string) (time.Time, error) { return calendar.ParseTime(text, time.UTC) }

func (b *binder) schedule(doc *workflows.Document) {
	c, root, at := b.c, doc.Root, doc.Place(doc.Root)
	every, known := b.period(doc.Attribute(root, "frequency"), inFrequency)
	var hasStart, hasEnd bool
	c.Start, hasStart = parsed(b, "start", doc.Attribute(root, "start"), inAttribute, parseTime)
	c.End, hasEnd = parsed(b, "end", doc.Attribute(root, "end"), inAttribute, parseTime)
	c.Zone, _ = parsed(b, "timezone", doc.Attribute(root, "timezone"), inAttribute, func(id string) (*time.Location, error) {
		c.ZoneID = id
		return calendar.LoadZone(id)
	})
	if hasStart && hasEnd && !c.Start.Before(c.End) {
		b.Fail(at, CodeAttribute, "start, %s, is not before end, %s; move one of them", c.format(c.Start), c.format(c.End))
		hasEnd = false
	}
	if !known {
		return
	}
	if _, err := strconv.Atoi(every.text); err == nil {
		c.Frequency = Frequency{every.text, string(every.unit)}
		c.Series = b.interval(at, every, c.Start.In(cmp.Or(c.Zone, time.UTC)))
		return
	}
	cron, err := calendar.ParseCron(every.text, c.Start.In(c.processing))
	if err != nil {
		b.Fail(at, CodeAttribute, "the frequency %.60q: %w", every.text, err)
		return
	}
	c.Frequency, c.Series = Frequency{every.text, UnitCron}, cron
	if first, ok := c.First(); !ok || hasStart && hasEnd && !first.Time.Before(c.End) {
		b.Fail(at, CodeAttribute, "the frequency %q has no time between start and end; change one of the three", every.text)
	}
}

// period is an evaluated frequency or timeout. As in Oozie, the last function that
// its expression calls gives the unit of the whole.
type period struct {
	text string
	unit calendar.Unit
	// fromEnd moves the start to the next boundary of the unit.
	fromEnd bool
}

func (b *binder) period(s workflows.Source, where place) (period, bool) {
	b.every = period{unit: calendar.Minute}
	text, known := b.value(s, where)
	return period{text, b.every.unit, b.every.fromEnd}, known
}

func (b *binder) interval(at workflows.Place, every period, start time.Time) calendar.Interval {
	count, err := strconv.ParseInt(every.text, 10, 32)
	if err != nil || count < 1 {
		b.Fail(at, CodeAttribute, "the frequency is %.60q; write a whole number of minutes above 0, or a function such as ${coord:days(1)}", every.text)
		return calendar.Interval{}
	}
	if every.fromEnd {
		start = calendar.EndOf(start, every.unit)
	}
	return calendar.Interval{Start: start, Count: int(count), Unit: every.unit}
}

func (b *binder) controls(doc *workflows.Document, e *etree.Element) {
	number := func(name string, where place, otherwise int) int {
		s := doc.Text(e, name)
		amount, known := b.period(s, where)
		if !known || amount.text == "" {
			return otherwise
		}
		n, err := strconv.ParseInt(amount.text, 10, 32)
		if err != nil {
			b.Fail(s.At, CodeAttribute, "<%s> is %.60q; write a whole number", name, amount.text)
		}
		return int(n) * map[calendar.Unit]int{calendar.Minute: 1, calendar.Day: 24 * 60, calendar.Month: 30 * 24 * 60}[amount.unit]
	}
	c := &b.c.Controls
	c.Timeout = min(max(number("timeout", inTimeout, 120), -1), maxMinutes)
	c.Concurrency = number("concurrency", inAttribute, 1)
	if c.Throttle = number("throttle", inAttribute, 12); c.Throttle < 1 || c.Throttle > MaxThrottle {
		c.Throttle = MaxThrottle
	}
	s := doc.Text(e, "execution")
	order, known := b.value(s, inAttribute)
	if c.Execution = cmp.Or(Order(order), FIFO); known && !slices.Contains([]Order{FIFO, LIFO, LastOnly, None}, c.Execution) {
		b.Fail(s.At, CodeAttribute, "<execution> is %.60q; write FIFO, LIFO, LAST_ONLY or NONE", order)
	}
}

// maxMinutes is a century, which a time.Duration holds.
const maxMinutes = 100 * 365 * 24 * 60

// action keeps what each run evaluates, and tries it with the run unknown.
func (b *binder) action(doc *workflows.Document, e *etree.Element) {
	c, workflow := b.c, e.SelectElement("workflow")
	path := doc.Text(workflow, "app-path")
	c.appPath = workflows.Property{Text: b.text(path, inAttribute), Origin: path.At.String()}
	if c.AppPath = c.appPath.Value; c.AppPath == "" {
		b.Fail(path.At, CodePath, "<app-path> is empty; name the workflow's folder")
	}
	c.settings, c.sla = doc.Configuration(workflow), doc.SLA(e)
	b.Configuration(c.settings, b.words(inValue))
	_, b.warnings = b.evaluateSLA()
}

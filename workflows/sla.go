package workflows

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/calendar"
	"github.com/howdah-project/howdah/workflows/el"
)

// SLA is an evaluated SLA block.
type SLA struct {
	Nominal time.Time `json:"nominal"`
	// ShouldStart and ShouldEnd count from Nominal. Each is nil if it is not given.
	ShouldStart *time.Duration `json:"shouldStart,omitempty"`
	ShouldEnd   *time.Duration `json:"shouldEnd,omitempty"`
	MaxDuration *time.Duration `json:"maxDuration,omitempty"`
	// AlertEvents are the misses, such as START_MISS, that Contacts asked to hear of.
	AlertEvents  []string `json:"alertEvents,omitempty"`
	Contacts     []string `json:"contacts,omitempty"`
	Message      string   `json:"message,omitempty"`
	UpstreamApps string   `json:"upstreamApps,omitempty"`
}

// SLABlock is an sla:info element as written.
type SLABlock struct {
	// Node names the action that holds the block, if one does.
	Node   string
	values []Setting
}

func (d decoder) slaBlock(e *etree.Element) *SLABlock {
	block := &SLABlock{}
	for child := range e.ChildElementsSeq() {
		block.values = append(block.values, Setting{child.Tag, child.Text(), placeIn(d.doc, child)})
	}
	return block
}

// SLAConstants returns MINUTES, HOURS and DAYS, which an SLA block can name.
func SLAConstants() map[string]el.Value { return maps.Clone(slaWords.constants) }

// maxSLAMinutes is a century, which a time.Duration holds.
const maxSLAMinutes = 100 * 365 * 24 * 60

// Evaluate reads the block, with text to evaluate each value. It returns nil if a
// value is pending or makes no sense. The latter is only a warning, because Oozie
// does not read the values unless its SLA service is on.
func (b *SLABlock) Evaluate(text func(Source) prepare.Text) (*SLA, Problems) {
	sla, whole := &SLA{}, true
	var warnings Problems
	for _, s := range b.values {
		if value := text(Source{s.Value, s.At}).Trim(); value.Pending {
			whole = false
		} else if advice := sla.set(s.Name, value.Value); advice != "" {
			warnings = append(warnings, s.At.errorf(CodeSLA, "<%s> is %.60q, so this SLA is not watched; %s", s.Name, value.Value, advice).problem(SeverityWarning))
		}
	}
	if !whole || warnings != nil {
		return nil, warnings
	}
	return sla, nil
}

// set returns advice if the value is wrong.
func (sla *SLA) set(element, value string) (advice string) {
	switch element {
	case "nominal-time":
		var err error
		if sla.Nominal, err = calendar.ParseTime(value, time.UTC); err != nil {
			return "write a date such as 2024-01-31T23:59Z"
		}
	case "should-start":
		return setMinutes(&sla.ShouldStart, value)
	case "should-end":
		return setMinutes(&sla.ShouldEnd, value)
	case "max-duration":
		return setMinutes(&sla.MaxDuration, value)
	case "alert-events":
		for _, event := range splitCommas(strings.ToUpper(value)) {
			stage, outcome, _ := strings.Cut(event, "_")
			if !slices.Contains([]string{"START", "END", "DURATION"}, stage) || outcome != "MISS" && outcome != "MET" {
				event = "END_MISS" // As in SLAOperations.
			}
			sla.AlertEvents = append(sla.AlertEvents, event)
		}
	case "alert-contact":
		sla.Contacts = splitCommas(value)
	case "notification-msg":
		sla.Message = value
	case "upstream-apps":
		sla.UpstreamApps = value
	}
	return ""
}

func setMinutes(into **time.Duration, value string) (advice string) {
	minutes, err := strconv.ParseFloat(value, 64)
	if inRange := 0 <= minutes && minutes <= maxSLAMinutes; err != nil || !inRange {
		return "write a number of minutes from 0 to a century's, such as ${2 * HOURS}"
	}
	*into = new(time.Duration(minutes * float64(time.Minute)))
	return ""
}

// SLA returns the SLA of an action, or with "" that of the workflow. It is nil if there is none.
func (j *Job) SLA(node string) *SLA { return j.slas[node] }

func (j *Job) evaluateSLAs() Problems {
	var warnings Problems
	e := j.evaluation(slaWords, CodeSLA)
	for _, block := range j.Workflow.SLAs {
		sla, doubts := block.Evaluate(e.text)
		if warnings = append(warnings, doubts...); j.slas == nil {
			j.slas = map[string]*SLA{}
		}
		j.slas[block.Node] = sla
	}
	return append(e.problems(SeverityError), warnings...)
}

package coord

import (
	"maps"
	"time"

	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
)

// Coordinator is a definition bound to its properties. Nothing may change it, so it
// is safe for concurrent use.
type Coordinator struct {
	// Series has the nominal times from Start on. It does not stop at End, which a user may move.
	calendar.Series

	Name, User, Group string
	// Version is that of the schema, such as "0.5".
	Version string
	// Properties are layered and substituted, and none is empty.
	Properties workflows.Properties
	// Start and End are in UTC. A nominal time is before End.
	Start, End time.Time
	// Zone is the job's; ZoneID is its name as written.
	Zone      *time.Location
	ZoneID    string
	Frequency Frequency
	Controls  Controls
	// AppPath is the workflow's.
	AppPath string

	scope *workflows.Scope
	// processing is the zone of cron, of URIs, and of the dates that functions give.
	processing      *time.Location
	hadoop          func(key string) string
	appPath         workflows.Property
	inputs, outputs []*event
	// logic is nil if every input is needed.
	logic    *condition
	settings []workflows.Setting
	sla      *workflows.SLABlock
}

// Tick is a nominal time and its number, from 1.
type Tick = calendar.Tick

// First returns the first nominal time.
func (c *Coordinator) First() (Tick, bool) { return c.Tick(1) }

// Settings returns the values of the workflow's <configuration> that are the same for every run.
func (c *Coordinator) Settings() workflows.Properties {
	settings, _ := c.Configuration(nil, nil, Facts{}) // Bind has tried them.
	maps.DeleteFunc(settings, func(_ string, p workflows.Property) bool { return p.Pending })
	return settings
}

// Frequency is as Oozie's REST API shows it.
type Frequency struct {
	// Text is a count of units, or a cron expression.
	Text string
	// Unit is MINUTE, DAY, WEEK, MONTH or [UnitCron].
	Unit string
}

// UnitCron is the unit of a cron frequency.
const UnitCron = "CRON"

// Controls say when the runs of a coordinator may start.
type Controls struct {
	// Timeout is how many minutes a run may wait for its inputs. Below 0 it waits for ever.
	Timeout int
	// Concurrency is how many runs may be running. Below 0 there is no limit.
	Concurrency int
	// Throttle is how many runs may be waiting, from 1 to [MaxThrottle].
	Throttle  int
	Execution Order
}

// MaxThrottle also stands in for a throttle below 1.
const MaxThrottle = 500

// Order says which of the runs that are ready goes first, and which are skipped.
type Order string

// The orders.
const (
	FIFO     Order = "FIFO"
	LIFO     Order = "LIFO"
	LastOnly Order = "LAST_ONLY"
	None     Order = "NONE"
)

package monitor

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// MassDelete finds a run that deletes too much. Over Files or Bytes it is critical; far
// above its own history, a warning.
type MassDelete struct {
	// Files and Bytes are the absolute limits. 0 is none.
	Files int64 `mapstructure:"files" json:"files"`
	Bytes Size  `mapstructure:"bytes" json:"bytes"`
	// Ratio multiplies the median of the earlier runs that deleted anything, of which it takes MinRuns.
	Ratio   float64 `mapstructure:"ratio" json:"ratio"`
	MinRuns int     `mapstructure:"min-runs" json:"minRuns"`
	// Up to MinFiles and MinBytes, history does not count.
	MinFiles int64 `mapstructure:"min-files" json:"minFiles"`
	MinBytes Size  `mapstructure:"min-bytes" json:"minBytes"`
	// Refuse stops Howdah's own blocks before their first change.
	Refuse bool `mapstructure:"refuse" json:"refuse"`
}

// Name implements [Rule].
func (MassDelete) Name() string { return "mass-delete" }

// Check implements [Rule].
func (m MassDelete) Check(run *Run) []Finding {
	deleted := run.Deleted
	if deleted == (Deletion{}) {
		return refusals(m, run)
	}
	var why string
	severity, evidence := Critical, Evidence{}
	switch usual, runs := usualDeletion(run.Earlier); {
	case m.Files > 0 && deleted.Files > m.Files:
		why, evidence["limitFiles"] = "over the limit of "+humanize.Comma(m.Files)+" files", strconv.FormatInt(m.Files, 10)
	case m.Bytes > 0 && deleted.Bytes > int64(m.Bytes):
		why, evidence["limitBytes"] = "over the limit of "+m.Bytes.String(), strconv.FormatInt(int64(m.Bytes), 10)
	case runs >= max(m.MinRuns, 1) && (m.farAbove(deleted.Files, usual.Files, m.MinFiles) || m.farAbove(deleted.Bytes, usual.Bytes, int64(m.MinBytes))):
		severity, why = Warning, fmt.Sprintf("against a median of %s in %d earlier runs", usual.amount(), runs)
		evidence["medianFiles"], evidence["medianBytes"] = strconv.FormatInt(usual.Files, 10), strconv.FormatInt(usual.Bytes, 10)
	default:
		return nil
	}
	evidence["files"], evidence["bytes"], evidence["path"] = strconv.FormatInt(deleted.Files, 10), strconv.FormatInt(deleted.Bytes, 10), deleted.Path
	return []Finding{{Severity: severity, Message: fmt.Sprintf("deletes %s, beginning with %s, %s", deleted.amount(), deleted.Path, why), Evidence: evidence}}
}

func (m MassDelete) farAbove(value, usual, floor int64) bool {
	return value > floor && float64(value) > m.Ratio*float64(usual)
}

// usualDeletion passes over runs that deleted nothing: a prepare finds something only when it is run again.
func usualDeletion(earlier []Sample) (usual Deletion, runs int) {
	var files, bytes []int64
	for _, sample := range earlier {
		if sample.Files > 0 {
			files, bytes = append(files, sample.Files), append(bytes, sample.Bytes)
		}
	}
	if len(files) == 0 {
		return usual, 0
	}
	return Deletion{Files: median(files), Bytes: median(bytes)}, len(files)
}

func (d Deletion) amount() string {
	return fmt.Sprintf("%s files (%s)", humanize.Comma(d.Files), Size(d.Bytes))
}

// Size is a number of bytes.
type Size int64

func (s Size) String() string { return humanize.IBytes(uint64(s)) }

// ParseSize reads a size such as "10GiB".
func ParseSize(text string) (Size, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size; write one such as 10GiB", text)
	}
	return Size(size), nil
}

package api

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/store"
)

// splitFilter reads Oozie's "key=value;key=value". Space around a key or a value, such as
// the carriage return of a script's line, is no part of it.
func splitFilter(filter string) (url.Values, error) {
	terms := url.Values{}
	for term := range strings.SplitSeq(filter, ";") {
		term = strings.TrimSpace(term)
		if key, value, _ := strings.Cut(term, "="); value != "" {
			terms.Add(strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value))
		} else if term != "" {
			return nil, invalid(codeFilter, "%q is not a term of a filter; write key=value;key=value", term)
		}
	}
	return terms, nil
}

// maxTerms keeps a filter well within what one SQL statement may hold.
const maxTerms = 1000

// ReadFilter reads terms that have the keys of Oozie's filter.
func ReadFilter(terms url.Values) (filter store.Filter, err error) {
	for key, values := range terms {
		if err := readTerm(&filter, key, values); err != nil {
			return filter, invalid(codeFilter, "the filter's %s: %v", key, err)
		}
	}
	return filter, nil
}

func readTerm(f *store.Filter, key string, values []string) (err error) {
	if len(values) > maxTerms {
		return fmt.Errorf("give at most %d values", maxTerms)
	}
	if list, ok := lists(f)[key]; ok {
		*list = values
		return nil
	}
	switch key {
	case "status":
		for _, written := range values {
			status := store.JobStatus(strings.ToUpper(written))
			if !slices.Contains(store.ScheduleStatuses, status) && !slices.Contains(unusedStatuses, status) {
				return fmt.Errorf("there is no status %q; the statuses are %v", written, store.ScheduleStatuses)
			}
			f.Statuses = append(f.Statuses, status)
		}
		return nil
	case "text":
		f.Text = values[0]
	case "startcreatedtime":
		f.CreatedFrom, err = readTime(values[0])
	case "endcreatedtime":
		f.CreatedTo, err = readTime(values[0])
	case "sortby":
		if strings.EqualFold(values[0], byModified) {
			f.SortBy = store.ByModified
		} else if !strings.EqualFold(values[0], "createdtime") {
			err = fmt.Errorf("give createdtime or %s", byModified)
		}
	default:
		return fmt.Errorf("there is no such key; the keys are %s, status, text, startcreatedtime, endcreatedtime and sortby",
			strings.Join(slices.Sorted(maps.Keys(lists(f))), ", "))
	}
	if len(values) > 1 {
		return errors.New("give it once")
	}
	return err
}

// unusedStatuses are Oozie's, which scripts ask for and no job has here.
var unusedStatuses = []store.JobStatus{"PREMATER", "PREPPAUSED", "PREPSUSPENDED", "RUNNINGWITHERROR", "SUSPENDEDWITHERROR", "PAUSEDWITHERROR"}

const byModified = "lastmodifiedtime"

func lists(f *store.Filter) map[string]*[]string {
	return map[string]*[]string{"name": &f.Names, "user": &f.Users, "group": &f.Groups, "id": &f.IDs}
}

func readTime(text string) (time.Time, error) {
	for suffix, unit := range map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute} {
		number, relative := strings.CutSuffix(text, suffix)
		if n, err := strconv.ParseInt(number, 10, 32); relative && err == nil && n <= 0 {
			return time.Unix(time.Now().Unix()+n*int64(unit.Seconds()), 0), nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04Z0700", time.RFC3339} {
		// A space is the plus of an offset that was not encoded.
		if t, err := time.Parse(layout, strings.ReplaceAll(text, " ", "+")); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write 2026-01-31T08:00Z, or an age such as -7d, -3h or -30m", text)
}

// narrows reports whether a filter can leave a job out. An order alone cannot.
func narrows(f store.Filter) bool {
	f.SortBy = store.ByCreated
	return WriteFilter(f).Encode() != ""
}

// WriteFilter is the inverse of [ReadFilter]. VisibleTo is the server's to set.
func WriteFilter(f store.Filter) url.Values {
	terms := url.Values{}
	for key, list := range lists(&f) {
		terms[key] = *list
	}
	for _, status := range f.Statuses {
		terms.Add("status", string(status))
	}
	for key, t := range map[string]time.Time{"startcreatedtime": f.CreatedFrom, "endcreatedtime": f.CreatedTo} {
		if !t.IsZero() {
			terms.Set(key, t.UTC().Format(time.RFC3339Nano))
		}
	}
	if f.Text != "" {
		terms.Set("text", f.Text)
	}
	if f.SortBy == store.ByModified {
		terms.Set("sortby", byModified)
	}
	return terms
}

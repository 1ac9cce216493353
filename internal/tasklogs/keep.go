package tasklogs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

const (
	// What is kept of one application is bounded: so many attempts besides its masters, and the end of each log.
	keptAttempts = 20
	keptBytes    = 1 << 20
	// cutSuffix ends the name of a kept log that lacks its beginning.
	cutSuffix = ".tail"
	// keptListing is written last, so a folder without it holds nothing.
	keptListing = "listing.json"
)

// Keep copies the logs of a failed application's masters and failed attempts to the
// folder Kept, secrets masked, and returns the lines that explain the failure. With
// an error it returns what it has found nevertheless.
func (a *Application) Keep(ctx context.Context) ([]Excerpt, error) {
	listing, err := a.listCluster(ctx, Filter{Statuses: []Status{Failed, Unknown}})
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(a.Kept); err != nil {
		return nil, err
	}
	saver, err := NewSaver(a.Kept)
	if err != nil {
		return nil, err
	}
	defer saver.Close()
	listing.Attempts, listing.Ended = mostTelling(listing.Attempts), true
	var logs []Log
	for _, attempt := range listing.Attempts {
		for i, file := range attempt.Files {
			from := max(0, file.Size-keptBytes)
			if from > 0 {
				attempt.Files[i] = File{file.Name + cutSuffix, keptBytes}
			}
			logs = append(logs, Log{
				Path: path.Join(attempt.Container, attempt.Files[i].Name), Size: file.Size - from,
				Open: func(ctx context.Context, offset int64) (io.ReadCloser, error) {
					return a.Open(ctx, attempt.Place, file, from+offset)
				},
			})
		}
	}
	var failure error
	saver.Failed = func(_ Log, err error) { failure = err }
	err = saver.Save(ctx, logs)
	for i, attempt := range listing.Attempts {
		listing.Attempts[i].Place = Place{Container: attempt.Container, Kept: true}
	}
	data, _ := json.Marshal(listing) // Strings and numbers always can be.
	return a.explain(listing.Attempts), errors.Join(err, failure, renameio.WriteFile(filepath.Join(a.Kept, keptListing), data, fileMode))
}

// mostTelling returns the attempts to keep. First come those of the task that failed most
// often, which is the one that failed the job, each task's last attempt first; then the masters.
func mostTelling(attempts []Attempt) []Attempt {
	var masters, others []Attempt
	failures := map[string]int{}
	for _, attempt := range slices.Backward(attempts) {
		if attempt.Type == Master {
			masters = append(masters, attempt)
		} else {
			others = append(others, attempt)
			failures[taskOf(attempt)]++
		}
	}
	slices.SortStableFunc(others, func(a, b Attempt) int { return failures[taskOf(b)] - failures[taskOf(a)] })
	return slices.Concat(others[:min(len(others), keptAttempts)], masters)
}

func (a *Application) openKept(container, name string, offset int64) (io.ReadCloser, error) {
	if a.Kept == "" {
		return nil, fmt.Errorf("%w: none of %s have been kept", ErrGone, a.ID)
	}
	file, err := os.Open(filepath.Join(a.Kept, container, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: the %s of %s has not been kept", ErrGone, name, container)
	} else if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// withKept fills in what the cluster's listing lacks, or stands in for it if that has failed.
func (a *Application) withKept(listing *Listing, failure error, filter Filter) (*Listing, error) {
	if a.Kept == "" {
		return listing, failure
	}
	var kept Listing
	data, err := os.ReadFile(filepath.Join(a.Kept, keptListing))
	if errors.Is(err, fs.ErrNotExist) {
		return listing, failure
	} else if err == nil {
		err = json.Unmarshal(data, &kept)
	}
	if err != nil {
		return nil, fmt.Errorf("read the kept logs in %s: %w", a.Kept, err)
	}
	if failure != nil {
		listing = &Listing{Application: a.ID, Job: a.Job, Ended: true, Attempts: []Attempt{}, Gaps: []string{
			"only the logs that were kept with the action can be listed: " + failure.Error(),
		}}
	}
	for _, attempt := range kept.Attempts {
		attempt.Files = filter.files(attempt.Files)
		switch at := slices.IndexFunc(listing.Attempts, func(b Attempt) bool { return b.Container == attempt.Container }); {
		case !filter.Passes(attempt.Type, attempt.Status):
		case at < 0:
			listing.Attempts = append(listing.Attempts, attempt)
		case listing.Attempts[at].Missing != "":
			listing.Attempts[at] = attempt
		}
	}
	return listing, nil
}

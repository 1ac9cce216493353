package launcher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/proc"
)

// Under the local runner, a launcher reads a [Hello] and then each [Assignment]
// from its standard input, and writes a [Notice] to its standard output, all as JSON.

// Hello sets a launcher up.
type Hello struct {
	Version int          `json:"version"`
	Site    actions.Site `json:"site"`
	Scratch string       `json:"scratch"`
	Cache   string       `json:"cache,omitempty"`
}

// Notice is a launcher's word on the attempt in hand. With no field set, it says
// that the spool has news; otherwise the launcher is free again.
type Notice struct {
	Result *Result `json:"result,omitempty"`
	Taken  bool    `json:"taken,omitempty"`
}

// servePipe runs attempts until in ends, which does not disturb the attempt in hand,
// or until ctx does, which kills it.
func servePipe(ctx context.Context, catalog actions.Catalog, in io.Reader, out io.Writer) (err error) {
	requests := json.NewDecoder(in)
	var hello Hello
	if err := requests.Decode(&hello); err != nil {
		return fmt.Errorf("read the first request: %w", err)
	}
	if hello.Version != FormatVersion {
		return fmt.Errorf("howdah speaks format %d and this launcher %d; install them together", hello.Version, FormatVersion)
	}
	if err := proc.AdoptOrphans(); err != nil {
		return err
	}
	cluster, err := actions.Connect(hello.Site)
	if err != nil {
		return err
	}
	l := &Launcher{Catalog: catalog, Cluster: cluster, Scratch: hello.Scratch, Cache: hello.Cache, Reaper: true}
	defer func() { err = errors.Join(err, l.Close(), cluster.Close()) }()

	var mu sync.Mutex
	notices := json.NewEncoder(out)
	notify := func(n Notice) {
		mu.Lock()
		defer mu.Unlock()
		_ = notices.Encode(n) // If the engine is gone, the next one reads the directory.
	}
	assignments := receive(requests)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case assignment, ok := <-assignments:
			if !ok {
				return nil
			}
			switch result, err := l.Run(ctx, assignment, func() { notify(Notice{}) }); {
			case errors.Is(err, ErrTaken):
				notify(Notice{Taken: true})
			case err != nil:
				return err
			default:
				notify(Notice{Result: &result})
			}
		}
	}
	return nil
}

// receive ends at the first request that cannot be read, such as one that the
// engine's death cut short.
func receive(requests *json.Decoder) <-chan Assignment {
	assignments := make(chan Assignment)
	go func() {
		defer close(assignments)
		for {
			var assignment Assignment
			if requests.Decode(&assignment) != nil {
				return
			}
			assignments <- assignment
		}
	}()
	return assignments
}

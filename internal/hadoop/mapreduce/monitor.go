package mapreduce

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// FinishedSince returns the jobs that the history server has, of those that ended at or
// after a time. It remembers them for longer than the ResourceManager does.
func (r *Reader) FinishedSince(ctx context.Context, since time.Time) ([]Details, error) {
	var reply struct {
		Jobs struct{ Job hadoop.List[Details] }
	}
	target := r.HistoryURL()
	target.Path, target.RawQuery = "/ws/v1/history/mapreduce/jobs", url.Values{"finishedTimeBegin": {strconv.FormatInt(since.UnixMilli(), 10)}}.Encode()
	err := r.rest.Call(ctx, http.MethodGet, target, nil, &reply)
	return reply.Jobs.Job, err
}

package history_test

import (
	"bytes"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
)

// workflowEvents are those of a job with ten actions, each with a delete and a counter.
func workflowEvents() (events []history.Event) {
	config := map[string]string{}
	for i := range 20 {
		config[fmt.Sprint("oozie.some.property", i)] = "hdfs://namenode:8020/user/ada/apps/nightly"
	}
	events = append(events,
		history.Event{Kind: history.KindJob, Type: history.Submitted, Application: history.Application{Name: "nightly", User: "ada", App: "hdfs://namenode:8020/user/ada/apps/nightly"}},
		history.Event{Kind: history.KindJob, Type: history.Configured, Config: config},
		history.Event{Kind: history.KindJob, Type: history.Started})
	for i := range 10 {
		action, counters := fmt.Sprint("load-", i), history.Counters{"rows": {"read": 1234567}}
		events = append(events,
			history.Event{Kind: history.KindAction, Type: history.Started, Action: action, ActionType: "shell"},
			history.Event{Kind: history.KindAttempt, Type: history.Started, Action: action, Attempt: 1},
			history.Event{Kind: history.KindPrepare, Type: history.Deleted, Action: action, Attempt: 1, Change: history.Change{
				Path: "hdfs://namenode:8020/data/out", Trash: "hdfs://namenode:8020/user/ada/.Trash/Current/data/out", Files: 12, Bytes: 1 << 30,
			}},
			history.Event{Kind: history.KindAttempt, Type: history.Finished, Action: action, Attempt: 1, Outcome: history.Outcome{Status: "SUCCEEDED", ExitCode: new(0), Counters: counters}},
			history.Event{Kind: history.KindAction, Type: history.Finished, Action: action, ActionType: "shell", Outcome: history.Outcome{Status: "OK", Transition: "next", Counters: counters}})
	}
	return append(events, history.Event{Kind: history.KindJob, Type: history.Finished, Outcome: history.Outcome{Status: "SUCCEEDED"}})
}

// taskEvents are those of a task with one attempt, which has 30 counters, as a map does.
func taskEvents() []history.Event {
	counters := history.Counters{}
	for group := range 3 {
		values := map[string]int64{}
		for name := range 10 {
			values[fmt.Sprint("MAP_OUTPUT_RECORDS_", name)] = 1234567
		}
		counters[fmt.Sprint("org.apache.hadoop.mapreduce.TaskCounter", group)] = values
	}
	task := history.Hadoop{HadoopJob: "job_1798894426448_0179", Task: "task_1798894426448_0179_m_000000", TaskType: "MAP"}
	attempt, end := task, history.Outcome{Status: "SUCCEEDED", Counters: counters}
	attempt.TaskAttempt, attempt.Node, attempt.Container = "attempt_1798894426448_0179_m_000000_0", "worker17:8042", "container_e02_1798894426448_0179_01_000002"
	return []history.Event{
		{Kind: history.KindTask, Type: history.Started, Action: "load", Attempt: 1, Hadoop: task},
		{Kind: history.KindTask, Type: history.AttemptStarted, Action: "load", Attempt: 1, Hadoop: attempt},
		{Kind: history.KindTask, Type: history.AttemptFinished, Action: "load", Attempt: 1, Hadoop: attempt, Outcome: end},
		{Kind: history.KindTask, Type: history.Finished, Action: "load", Attempt: 1, Hadoop: task, Outcome: end},
	}
}

// BenchmarkJSONReader reads one endless stream, and reports the heap that is live at its end.
func BenchmarkJSONReader(b *testing.B) {
	for name, events := range map[string][]history.Event{"workflows": workflowEvents(), "tasks": taskEvents()} {
		b.Run(name, func(b *testing.B) {
			var text bytes.Buffer
			for i, event := range events {
				event.Seq, event.Job, event.Time = int64(i+1), "0000000-270102131206228-sqac3z6b-W", time.Now()
				require.NoError(b, history.NewJSONWriter(&text).Write(event))
			}
			r := history.NewJSONReader(&endless{text: text.Bytes()})
			b.SetBytes(int64(text.Len() / len(events)))
			for b.Loop() {
				if _, err := r.Read(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapAlloc)/1024, "live-KiB")
			runtime.KeepAlive(r)
		})
	}
}

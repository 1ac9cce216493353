package watchtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

func (j *job) elapsed() time.Duration {
	if j.ended.IsZero() {
		return time.Since(j.launched)
	}
	return j.ended.Sub(j.launched)
}

func (j *job) endedSince(r *http.Request) bool {
	since, _ := strconv.ParseInt(r.FormValue("finishedTimeBegin"), 10, 64)
	return !j.ended.IsZero() && j.ended.UnixMilli() >= since
}

func list(w io.Writer, outer, inner string, items []string) {
	fmt.Fprintf(w, `{%q:{%q:[%s]}}`, outer, inner, strings.Join(items, ","))
}

// padding stands for the fields that the monitor does not read.
func padding(fields int) string {
	return strings.Repeat(`"preemptedResourceSeconds":1234567,`, fields)
}

func (c *Cluster) manager(index int64) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/ws/v1/cluster/metrics", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	mux.HandleFunc("/ws/v1/cluster/apps", func(w http.ResponseWriter, r *http.Request) {
		var apps []string
		for _, j := range c.jobs {
			if live := r.FormValue("states") != ""; !j.forgotten && (live && j.ended.IsZero() || !live && j.endedSince(r)) {
				apps = append(apps, j.application())
			}
		}
		list(w, "apps", "app", apps)
	})
	c.serveJobs(mux, "/proxy/{application}/ws/v1", false)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch active := c.active.Load() == index; {
		case r.URL.Path == "/ws/v1/cluster/info":
			fmt.Fprintf(w, `{"clusterInfo":{"haState":%q}}`, map[bool]string{true: "ACTIVE", false: "STANDBY"}[active])
		case active:
			mux.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
	})
}

func (j *job) application() string {
	state, status, ended := "RUNNING", "UNDEFINED", int64(0)
	if !j.ended.IsZero() {
		state, status, ended = "FINISHED", "SUCCEEDED", j.ended.UnixMilli()
	}
	return fmt.Sprintf(`{%s"id":"application%s","name":%q,"user":%q,"applicationTags":%q,"applicationType":"MAPREDUCE","state":%q,"finalStatus":%q,"progress":50,`+
		`"startedTime":%d,"launchTime":%d,"finishedTime":%d,"elapsedTime":%d}`, padding(32), j.id, j.Name, j.User, j.Tags, state, status,
		j.launched.Add(-j.Queued).UnixMilli(), j.launched.UnixMilli(), ended, (j.Queued + j.elapsed()).Milliseconds())
}

func (c *Cluster) history() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/ws/v1/history/mapreduce/jobs", func(w http.ResponseWriter, r *http.Request) {
		var jobs []string
		for _, j := range c.jobs {
			if j.endedSince(r) {
				jobs = append(jobs, fmt.Sprintf(`{"id":"job%s","name":%q,"user":%q,"state":"SUCCEEDED","startTime":%d,"finishTime":%d}`,
					j.id, j.Name, j.User, j.launched.UnixMilli(), j.ended.UnixMilli()))
			}
		}
		list(w, "jobs", "job", jobs)
	})
	c.serveJobs(mux, "/ws/v1/history", true)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case c.HistoryHangs.Load():
			<-r.Context().Done()
		case c.HistoryDown.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// siteProperties are in every job's configuration.
var siteProperties = func() (all []string) {
	for i := range 1200 {
		all = append(all, fmt.Sprintf(`{"name":"mapreduce.site.property.number-%d","value":"the value of %[1]d","source":["mapred-default.xml","job.xml"]}`, i))
	}
	return all
}()

// serveJobs serves the jobs that have ended, or those that have not.
func (c *Cluster) serveJobs(mux *http.ServeMux, root string, ended bool) {
	serve := func(path string, reply func(w io.Writer, j *job, task int)) {
		mux.HandleFunc(root+"/mapreduce/jobs/{job}"+path, func(w http.ResponseWriter, r *http.Request) {
			j := c.jobs[r.PathValue("job")]
			if j == nil || j.ended.IsZero() == ended {
				http.NotFound(w, r)
				return
			}
			_, number, _ := strings.Cut(r.PathValue("task"), "_m_")
			task, _ := strconv.Atoi(number)
			reply(w, j, task)
		})
	}
	serve("", func(w io.Writer, j *job, _ int) { fmt.Fprintf(w, `{"job":{%s"id":"job%s"}}`, padding(25), j.id) })
	serve("/conf", func(w io.Writer, j *job, _ int) {
		properties := append([]string{}, siteProperties...)
		for name, value := range j.Conf {
			property, _ := json.Marshal(map[string]string{"name": name, "value": value})
			properties = append(properties, string(property))
		}
		list(w, "conf", "property", properties)
	})
	serve("/counters", func(w io.Writer, j *job, _ int) {
		// A task that hangs still uses time.
		list(w, "jobCounters", "counterGroup", counters("CPU_MILLISECONDS", "totalCounterValue", j.elapsed().Milliseconds()))
	})
	serve("/tasks", func(w io.Writer, j *job, _ int) {
		tasks := make([]string, len(j.Maps))
		for i := range tasks {
			tasks[i] = j.task("task", i, "")
		}
		list(w, "tasks", "task", tasks)
	})
	serve("/tasks/{task}/attempts", func(w io.Writer, j *job, task int) {
		list(w, "taskAttempts", "taskAttempt", []string{j.task("attempt", task, "_0")})
	})
	serve("/tasks/{task}/attempts/{attempt}/counters", func(w io.Writer, j *job, task int) {
		list(w, "jobTaskAttemptCounters", "taskAttemptCounterGroup", counters("MAP_INPUT_RECORDS", "value", j.Maps[task].Records))
	})
}

func counters(name, field string, value int64) []string {
	others := strings.Repeat(`{"name":"SPILLED_RECORDS","mapCounterValue":0,"reduceCounterValue":0},`, 50)
	return []string{fmt.Sprintf(`{"counterGroupName":"org.apache.hadoop.mapreduce.TaskCounter","counter":[%s{"name":%q,%q:%d}]}`, others, name, field, value)}
}

func (j *job) task(kind string, i int, suffix string) string {
	state, elapsed := "SUCCEEDED", min(j.Maps[i].Takes, j.elapsed())
	if j.ended.IsZero() && elapsed < j.Maps[i].Takes {
		state = "RUNNING"
	}
	return fmt.Sprintf(`{%s"id":"%s%s_m_%06d%s","type":"MAP","state":%q,"progress":100,"startTime":%d,"elapsedTime":%d,"nodeHttpAddress":"node%d:8042"}`,
		padding(2), kind, j.id, i, suffix, state, j.launched.UnixMilli(), elapsed.Milliseconds(), i)
}

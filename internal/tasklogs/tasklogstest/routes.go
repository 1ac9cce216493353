package tasklogstest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

type object = map[string]any

const (
	nodeID    = "node_8041"
	noArchive = "java.io.IOException: Can not find remote application directory"
)

func (c *Cluster) routes() http.Handler {
	mux := http.NewServeMux()
	// serve answers 404 unless there is an application that has.
	serve := func(pattern string, has func(*App) bool, reply func(*App, *http.Request) object) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if app := c.appOf(r.PathValue("id")); app != nil && has(app) {
				send(w, http.StatusOK, reply(app, r))
			} else {
				send(w, http.StatusNotFound, refusal("not found"))
			}
		})
	}
	known := func(a *App) bool { return !a.Forgotten }
	serve("/ws/v1/cluster/apps/{id}", known, func(a *App, _ *http.Request) object { return object{"app": a.info()} })
	serve("/ws/v1/cluster/apps/{id}/appattempts", known, func(a *App, _ *http.Request) object {
		return object{"appAttempts": object{"appAttempt": []object{c.placed(a, 0)}}}
	})
	serve("/ws/v1/cluster/apps/{id}/appattempts/{attempt}/containers", known, c.liveContainers)
	for root, has := range map[string]func(*App) bool{
		"/proxy/{app}/ws/v1/mapreduce/jobs/{id}": func(a *App) bool { return a.Phase == Running },
		"/ws/v1/history/mapreduce/jobs/{id}":     func(a *App) bool { return a.Phase != Running && a.Outcome != "KILLED" && a.Type == "MAPREDUCE" },
	} {
		serve(root, has, func(a *App, _ *http.Request) object { return object{"job": object{"user": a.User, "state": a.Outcome}} })
		serve(root+"/jobattempts", has, func(a *App, _ *http.Request) object {
			return object{"jobAttempts": object{"jobAttempt": []object{c.placed(a, 0)}}}
		})
		serve(root+"/tasks", has, c.listTasks)
		serve(root+"/tasks/{task}/attempts", has, c.listAttempts)
	}
	for pattern, reply := range map[string]func() object{
		"/ws/v1/cluster/info":    func() object { return object{} },
		"/ws/v1/cluster/metrics": func() object { return object{} },
		"/ws/v1/cluster/nodes":   func() object { return object{"nodes": object{"node": []object{{"nodeHTTPAddress": c.address}}}} },
		"/ws/v1/cluster/apps":    c.listApps,
		"/ws/v1/node/containers": func() object { return object{} },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, reply()) })
	}
	mux.HandleFunc("/ws/v1/history/aggregatedlogs", c.listArchive)
	mux.HandleFunc("/ws/v1/history/containerlogs/{id}/{file}", c.readArchive)
	mux.HandleFunc("/ws/v1/history/containers/{id}/logs", c.readArchive)
	mux.HandleFunc("/ws/v1/node/containers/{id}/logs", c.serveNode)
	mux.HandleFunc("/ws/v1/node/containers/{id}/logs/{file}", c.serveNode)
	return c.locked(mux)
}

func send(w http.ResponseWriter, status int, reply object) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // The client may have left.
}

func refusal(message string) object { return object{"RemoteException": object{"message": message}} }

func (a *App) info() object {
	info := object{"id": a.ID, "user": a.User, "applicationType": a.Type, "applicationTags": a.Tags, "state": "FINISHED", "finalStatus": a.Outcome, "logAggregationStatus": "SUCCEEDED"}
	switch {
	case a.Phase == Running:
		info["state"], info["finalStatus"], info["logAggregationStatus"] = "RUNNING", "UNDEFINED", "NOT_START"
	case a.Phase == Aggregating:
		info["logAggregationStatus"] = "RUNNING"
	case a.Outcome == "KILLED":
		info["state"] = "KILLED"
	}
	return info
}

// listApps takes every application for the child of whoever asks.
func (c *Cluster) listApps() object {
	apps := []object{}
	for _, app := range c.apps {
		apps = append(apps, app.info())
	}
	return object{"apps": object{"app": apps}}
}

func (c *Cluster) placed(a *App, attempt int) object {
	return object{"containerId": a.Container(attempt), "nodeHttpAddress": c.address}
}

func (c *Cluster) liveContainers(a *App, _ *http.Request) object {
	var live []object
	for i, attempt := range a.Attempts {
		if attempt.State == "RUNNING" {
			live = append(live, object{"containerId": a.Container(i), "nodeHttpAddress": "http://" + c.address})
		}
	}
	return object{"container": live}
}

func (c *Cluster) listTasks(a *App, _ *http.Request) object {
	var tasks []object
	for id := range c.tasks {
		if c.appOf(id) == a {
			tasks = append(tasks, object{"id": id, "type": map[bool]string{false: "MAP", true: "REDUCE"}[strings.Contains(id, "_r_")],
				"state": "SUCCEEDED", "startTime": 1700000000000, "finishTime": 1700000002000, "elapsedTime": 2000, "progress": 100})
		}
	}
	return object{"tasks": object{"task": tasks}}
}

func (c *Cluster) listAttempts(a *App, r *http.Request) object {
	var attempts []object
	for _, i := range c.tasks[r.PathValue("task")] {
		attempts = append(attempts, object{"id": a.named("attempt") + "_" + a.Attempts[i].Name, "state": a.Attempts[i].State,
			"diagnostics": a.Attempts[i].Diagnostics, "nodeHttpAddress": c.address, "assignedContainerId": a.Container(i)})
	}
	return object{"taskAttempts": object{"taskAttempt": attempts}}
}

func (a *App) logsInfo(attempt int) object {
	var files []object
	add := func(name string, size int) {
		files = append(files, object{"fileName": name, "fileSize": strconv.Itoa(size), "lastModifiedTime": "Tue Nov 14 22:13:20 +0000 2023"})
	}
	for _, name := range []string{"directory.info", "launch_container.sh", "prelaunch.out"} {
		add(name, 100)
	}
	for name, text := range a.Attempts[attempt].Logs {
		add(name, len(text))
	}
	return object{"containerId": a.Container(attempt), "nodeId": nodeID, "containerLogInfo": files}
}

func (c *Cluster) listArchive(w http.ResponseWriter, r *http.Request) {
	app := c.appOf(r.FormValue("appid"))
	if app == nil || app.Phase != Aggregated {
		send(w, http.StatusServiceUnavailable, refusal(noArchive))
		return
	}
	infos := make([]object, len(app.Attempts))
	for i := range infos {
		infos[i] = app.logsInfo(i)
	}
	send(w, http.StatusOK, object{"containerLogsInfo": infos})
}

// container returns nil if there is none that the request names.
func (c *Cluster) container(r *http.Request) (app *App, attempt int) {
	id := r.PathValue("id")
	number, _ := strconv.Atoi(id[strings.LastIndexByte(id, '_')+1:])
	if app = c.appOf(id); app == nil || number < 1 || number > len(app.Attempts) {
		return nil, 0
	}
	return app, number - 1
}

func (c *Cluster) readArchive(w http.ResponseWriter, r *http.Request) {
	switch app, attempt := c.container(r); {
	case r.PathValue("file") == "" && (app == nil || app.Phase != Aggregated):
		send(w, http.StatusServiceUnavailable, refusal(noArchive))
	case r.PathValue("file") == "":
		send(w, http.StatusOK, object{"containerLogsInfo": app.logsInfo(attempt)})
	case app == nil || app.Phase != Aggregated:
		http.Error(w, "<html>", http.StatusInternalServerError)
	case !c.sendLog(w, r, app.Attempts[attempt], "\n"):
		fmt.Fprintf(w, "Can not find logs for container:%s\n", r.PathValue("id"))
	}
}

func (c *Cluster) serveNode(w http.ResponseWriter, r *http.Request) {
	app, attempt := c.container(r)
	switch has := app != nil && app.Phase <= Aggregating; {
	case has && r.PathValue("file") == "":
		send(w, http.StatusOK, object{"containerLogsInfo": app.logsInfo(attempt)})
	case !has || !c.sendLog(w, r, app.Attempts[attempt], ""):
		http.Redirect(w, r, "/nowhere", http.StatusTemporaryRedirect)
	}
}

func (c *Cluster) sendLog(w http.ResponseWriter, r *http.Request, attempt Attempt, padding string) bool {
	name := r.PathValue("file")
	text, ok := attempt.Logs[name]
	if !ok {
		return false
	}
	c.Reads.Add(1)
	fmt.Fprintf(w, "Container: %s on %s\nLogAggregationType: AGGREGATED\n====\nLogType:%s\nLogLastModifiedTime:then\nLogLength:%d\nLogContents:\n", r.PathValue("id"), nodeID, name, len(text))
	if size, _ := strconv.Atoi(r.FormValue("size")); size < 0 {
		text = text[max(0, len(text)+size):]
	}
	if cut := int(c.Cut.Load()); cut > 0 && cut < len(text) {
		fmt.Fprint(w, text[:cut])
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	fmt.Fprintf(w, "%s%sEnd of LogType:%s\n****\n\n", text, padding, name)
	return true
}

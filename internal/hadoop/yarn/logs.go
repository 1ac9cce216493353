package yarn

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// Placed is a container and the web address of its node, as host:port.
type Placed struct {
	Container string `json:"containerId"`
	Node      string `json:"nodeHttpAddress"`
}

// ApplicationOf returns the application that a container belongs to, or "" if the id is not a container's.
func ApplicationOf(container string) string {
	name, _ := parseContainerID(container)
	return name.application
}

// Masters returns the containers of an application's masters, in order. One that has not been given a container has none.
func (c *Client) Masters(ctx context.Context, id string) ([]Placed, error) {
	var reply struct {
		AppAttempts struct{ AppAttempt hadoop.List[Placed] }
	}
	if err := c.below(ctx, id, "/appattempts", &reply); err != nil {
		return nil, err
	}
	masters := slices.DeleteFunc(reply.AppAttempts.AppAttempt, func(p Placed) bool { return ApplicationOf(p.Container) != id })
	slices.SortFunc(masters, func(a, b Placed) int {
		first, _ := parseContainerID(a.Container)
		second, _ := parseContainerID(b.Container)
		return first.attempt - second.attempt
	})
	return masters, nil
}

// LiveContainers returns the containers that run under a master, its own included.
func (c *Client) LiveContainers(ctx context.Context, master string) ([]Placed, error) {
	name, err := parseContainerID(master)
	if err != nil {
		return nil, err
	}
	var reply struct{ Container hadoop.List[Placed] }
	attempt := fmt.Sprintf("%s_%06d", strings.Replace(name.application, "application", "appattempt", 1), name.attempt)
	err = c.below(ctx, name.application, "/appattempts/"+attempt+"/containers", &reply)
	for i, placed := range reply.Container {
		reply.Container[i].Node = strings.TrimPrefix(placed.Node, c.scheme+"://")
	}
	return reply.Container, err
}

// Aggregating reports whether nodes have yet to hand an application's logs to the history server.
func (c *Client) Aggregating(ctx context.Context, id string) (bool, error) {
	var reply struct {
		App struct{ LogAggregationStatus string }
	}
	err := c.below(ctx, id, "", &reply)
	return slices.Contains([]string{"NOT_START", "RUNNING", "RUNNING_WITH_FAILURE"}, reply.App.LogAggregationStatus), err
}

func (c *Client) below(ctx context.Context, id, path string, reply any) error {
	err := checkID(id)
	if err == nil {
		err = c.get(ctx, "/apps/"+id+path, nil, reply)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", id, err)
	}
	return nil
}

// LogFile is one of a container's logs.
type LogFile struct {
	Name string `json:"fileName"`
	Size int64  `json:"fileSize,string"`
}

// ContainerLogs is what a server has of one container.
type ContainerLogs struct {
	Container string `json:"containerId"`
	// NodeID is the name under which the logs are aggregated.
	NodeID string               `json:"nodeId"`
	Files  hadoop.List[LogFile] `json:"containerLogInfo"`
}

// LogServer has containers' logs: a NodeManager until they are aggregated, and the
// history server from then on. Logs that it lacks are [ErrNotFound].
type LogServer struct {
	client *Client
	name   string
	root   url.URL
	// file is the path of a log, given its container and name.
	file string
}

// NodeLogs returns the server of one of the [Client.Nodes].
func (c *Client) NodeLogs(node Node) LogServer {
	return LogServer{c, "the NodeManager", url.URL{Scheme: c.scheme, Host: node.Address, Path: "/ws/v1/node"}, "/containers/%s/logs/%s"}
}

// AggregatedLogs returns the server of aggregated logs, given the root of the history server's pages.
func (c *Client) AggregatedLogs(history url.URL) LogServer {
	history.Path = "/ws/v1/history"
	return LogServer{c, "the history server", history, "/containerlogs/%s/%s"}
}

// OfContainer lists a container's logs.
func (s LogServer) OfContainer(ctx context.Context, container string) ([]ContainerLogs, error) {
	if _, err := parseContainerID(container); err != nil {
		return nil, err
	}
	return s.list(ctx, "/containers/"+container+"/logs", nil)
}

// OfApplication lists the aggregated logs of all an application's containers.
func (s LogServer) OfApplication(ctx context.Context, id string) ([]ContainerLogs, error) {
	if err := checkID(id); err != nil {
		return nil, err
	}
	return s.list(ctx, "/aggregatedlogs", url.Values{"appid": {id}})
}

func (s LogServer) list(ctx context.Context, path string, query url.Values) ([]ContainerLogs, error) {
	var reply struct{ ContainerLogsInfo hadoop.List[ContainerLogs] }
	target, err := s.at(path, query)
	if err == nil {
		err = s.explain(ctx, s.client.rest.Call(ctx, http.MethodGet, target, nil, &reply))
	}
	return reply.ContainerLogsInfo, err
}

func (s LogServer) at(path string, query url.Values) (url.URL, error) {
	target := s.root
	if target.Path, target.RawQuery = target.Path+path, query.Encode(); target.Host == "" {
		return target, fmt.Errorf("%w: the site files name no history server; set mapreduce.jobhistory.webapp.address", ErrRefused)
	}
	return target, nil
}

// explain gives an error its class. A NodeManager redirects for logs that it lacks, to
// a path that nothing serves, and the history server reports a failure of its own.
func (s LogServer) explain(ctx context.Context, err error) error {
	switch status := hadoop.HTTPStatus(err); {
	case err == nil || ctx.Err() != nil:
		return err
	case status == http.StatusTemporaryRedirect || status == http.StatusNotFound || status != 0 && strings.Contains(err.Error(), "Can not "):
		return s.lacks()
	case answered(err):
		return classify(err)
	}
	return fmt.Errorf("%w: no answer from %s at %s: %w", ErrUnavailable, s.name, s.root.Host, err)
}

func (s LogServer) lacks() error {
	return fmt.Errorf("%w: %s at %s has no such log", ErrNotFound, s.name, s.root.Host)
}

package yarn

import (
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Container is a YARN container, as the process inside it sees it.
type Container struct {
	ID, Application string
	// Attempt counts the application's masters, from 1.
	Attempt int
	// Node is the web address of the NodeManager, as host:port.
	Node   string
	LogDir string
}

// ErrNoContainer means that the process was not started by YARN.
var ErrNoContainer = errors.New("this process is not in a YARN container: CONTAINER_ID is not set")

// ThisContainer reads the environment that a NodeManager gives a container's processes.
func ThisContainer() (Container, error) {
	id := os.Getenv("CONTAINER_ID")
	if id == "" {
		return Container{}, ErrNoContainer
	}
	name, err := parseContainerID(id)
	if err != nil {
		return Container{}, err
	}
	host, port := os.Getenv("NM_HOST"), os.Getenv("NM_HTTP_PORT")
	if host == "" || port == "" {
		return Container{}, fmt.Errorf("the environment of %s lacks NM_HOST or NM_HTTP_PORT; pass on what the NodeManager set", id)
	}
	logDir, _, _ := strings.Cut(os.Getenv("LOG_DIRS"), ",")
	return Container{ID: id, Application: name.application, Attempt: name.attempt, Node: net.JoinHostPort(host, port), LogDir: logDir}, nil
}

// containerID has an epoch once the ResourceManager has restarted.
var containerID = regexp.MustCompile(`container_(?:e\d+_)?((\d{1,18})_\d+)_(\d{1,9})_\d+`)

// containerName is what a container's id tells.
type containerName struct {
	application string
	attempt     int
	// clusterStart is when the ResourceManager that numbered the application became active.
	clusterStart time.Time
}

func parseContainerID(id string) (containerName, error) {
	parts := containerID.FindStringSubmatch(id)
	if parts == nil || parts[0] != id {
		return containerName{}, fmt.Errorf("%w: %q is not a container id such as container_1700000000000_0001_01_000001", ErrRefused, id)
	}
	// The pattern admits only numbers that fit.
	started, _ := strconv.ParseInt(parts[2], 10, 64)
	attempt, _ := strconv.Atoi(parts[3])
	return containerName{application: "application_" + parts[1], attempt: attempt, clusterStart: time.UnixMilli(started)}, nil
}

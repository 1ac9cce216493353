package yarn

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// Resources is the size of a container.
type Resources struct {
	MemoryMB int `json:"memory"`
	Cores    int `json:"vCores"`
}

// Visibility says who shares a node's copy of a file.
type Visibility string

// The visibilities. A Public file must be readable by all, in folders that all may enter.
const (
	Public         Visibility = "PUBLIC"
	Private        Visibility = "PRIVATE"     // the user's applications
	PerApplication Visibility = "APPLICATION" // also what the zero value means
)

// LocalResource is a file that the node fetches, and links into a container's working folder.
type LocalResource struct {
	// URI is complete, with scheme and authority, and escaped as a URI.
	URI string
	// Archive has the node unpack the file.
	Archive    bool
	Visibility Visibility
	// Size and ModTime are the file's. A ModTime that is off by a millisecond fails the attempt.
	Size    int64
	ModTime time.Time
}

// Submission describes an application and its master's container.
type Submission struct {
	// ID comes from [Client.NewApplication].
	ID string
	// Name and Type are labels. An empty Queue leaves the choice to the scheduler.
	Name, Type, Queue string
	Priority          int
	// MaxAttempts is silently lowered to the cluster's limit; 0 asks for the cluster's default.
	MaxAttempts int
	// Resources asks for at least one core.
	Resources Resources
	// Tags are printable ASCII without commas. YARN turns them to lower case.
	Tags []string
	// Command is run by bash, inside double quotes, so it must never hold a user's text. It may use [LogDir].
	Command string
	// Env holds values that arrive as they are. Each must be [Literal].
	Env map[string]string
	// ExpandedEnv holds values whose $NAME, ${NAME}, {{NAME}}, <CPS> and [LogDir] the
	// node expands, such as a class path. The rest of each must be [Literal].
	ExpandedEnv map[string]string
	// LocalResources is keyed by the link's relative path. That and the file's own name must be [Literal].
	LocalResources map[string]LocalResource
	// ViewACL and ModifyACL are in Hadoop's form, "users groups"; empty admits only the owner and admins.
	ViewACL, ModifyACL string
}

// NewApplication returns an id for [Client.Submit], and the size of the largest
// container. An id that is never submitted costs nothing.
func (c *Client) NewApplication(ctx context.Context) (id string, largest Resources, err error) {
	var reply struct {
		ID      string    `json:"application-id"`
		Largest Resources `json:"maximum-resource-capability"`
	}
	if err = c.call(ctx, http.MethodPost, url.URL{Path: clusterPath + "/apps/new-application"}, nil, &reply); err == nil {
		err = checkID(reply.ID)
	}
	if err != nil {
		return "", Resources{}, fmt.Errorf("asking for an application id: %w", err)
	}
	return reply.ID, reply.Largest, nil
}

// Submit starts an application. Submitting an id that YARN still knows does
// nothing and succeeds. Some mistakes, such as an unknown queue, show only
// afterwards, as a failed application. [ErrRefused] matches the others.
func (c *Client) Submit(ctx context.Context, s Submission) error {
	err := s.Check()
	if err == nil {
		err = c.call(ctx, http.MethodPost, url.URL{Path: clusterPath + "/apps"}, s.request(), nil)
	}
	if err != nil {
		return fmt.Errorf("submitting %s: %w", s.ID, err)
	}
	return nil
}

// Check returns an error that matches [ErrRefused] if s is malformed, or holds
// text that the container's shell would interpret. It quotes no value of Env.
func (s Submission) Check() error {
	if err := checkID(s.ID); err != nil {
		return err
	}
	if err := checkTags(s.Tags); err != nil {
		return err
	}
	for name, value := range s.Env {
		if err := checkVariable(name, value); err != nil {
			return err
		}
	}
	for name, value := range s.ExpandedEnv {
		if err := checkVariable(name, reference.ReplaceAllString(value, "_")); err != nil {
			return err
		}
	}
	for link, file := range s.LocalResources {
		uri, err := url.Parse(file.URI)
		if err != nil || uri.Scheme == "" {
			return fmt.Errorf("%w: the file for %q has no complete URI; give its scheme, and escape it", ErrRefused, link)
		}
		if !fs.ValidPath(link) || link == "." || !Literal(link) || !Literal(uri.Path) {
			return fmt.Errorf("%w: a node cannot safely link %q as %q; use a relative link, and names without %s", ErrRefused, uri.Path, link, specialText)
		}
	}
	return nil
}

// submissionRequest is YARN's ApplicationSubmissionContextInfo.
type submissionRequest struct {
	ID          string    `json:"application-id"`
	Name        string    `json:"application-name,omitempty"`
	Type        string    `json:"application-type,omitempty"`
	Queue       string    `json:"queue,omitempty"`
	Priority    int       `json:"priority"`
	MaxAttempts int       `json:"max-app-attempts"`
	Resources   Resources `json:"resource"`
	Tags        struct {
		Tag []string `json:"tag,omitempty"`
	} `json:"application-tags"`
	Container struct {
		Commands struct {
			Command string `json:"command"`
		} `json:"commands"`
		Files entries[fileRequest] `json:"local-resources,omitzero"`
		Env   entries[string]      `json:"environment,omitzero"`
		ACLs  entries[string]      `json:"application-acls,omitzero"`
	} `json:"am-container-spec"`
}

type fileRequest struct {
	URI        string     `json:"resource"`
	Type       string     `json:"type"`
	Visibility Visibility `json:"visibility"`
	Size       int64      `json:"size"`
	Timestamp  int64      `json:"timestamp"`
}

// entries is the form that YARN's JSON gives a map.
type entries[V any] struct {
	Entry []entry[V] `json:"entry"`
}

type entry[V any] struct {
	Key   string `json:"key"`
	Value V      `json:"value"`
}

func (e *entries[V]) add(key string, value V) { e.Entry = append(e.Entry, entry[V]{key, value}) }

func (s Submission) request() submissionRequest {
	r := submissionRequest{ID: s.ID, Name: s.Name, Type: s.Type, Queue: s.Queue, Priority: s.Priority, MaxAttempts: s.MaxAttempts,
		Resources: Resources{MemoryMB: s.Resources.MemoryMB, Cores: max(s.Resources.Cores, 1)}}
	r.Tags.Tag = s.Tags
	r.Container.Commands.Command = s.Command
	for _, env := range []map[string]string{s.Env, s.ExpandedEnv} {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			r.Container.Env.add(name, env[name])
		}
	}
	for link, file := range s.LocalResources {
		r.Container.Files.add(link, file.request())
	}
	for access, acl := range map[string]string{"VIEW_APP": s.ViewACL, "MODIFY_APP": s.ModifyACL} {
		if acl != "" {
			r.Container.ACLs.add(access, acl)
		}
	}
	return r
}

func (f LocalResource) request() fileRequest {
	r := fileRequest{URI: f.URI, Type: "FILE", Visibility: cmp.Or(f.Visibility, PerApplication), Size: f.Size, Timestamp: f.ModTime.UnixMilli()}
	if f.Archive {
		r.Type = "ARCHIVE"
	}
	return r
}

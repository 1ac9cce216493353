package dfs

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// Options say which file systems [NewMounts] reaches, and as whom.
type Options struct {
	// ConfDir holds the cluster's site files. Empty means that there are none.
	ConfDir string
	// User is the identity on every cluster. Without one, no cluster is reached.
	User string
	// Sandbox, if set, is a folder that stands in for every file system:
	// hdfs://host/a and file:///a are both Sandbox/a. Only file://localhost/a
	// stays on the real disk, read-only.
	Sandbox string
}

// Mounts is the [Resolver] of file, hdfs, webhdfs, swebhdfs and viewfs paths. It
// connects at a file system's first call, and is safe for concurrent use.
type Mounts struct {
	conf      hadoop.Conf
	user      string
	defaultFS Path
	sandbox   Disk

	mu       sync.Mutex
	clusters map[Path]FS // by scheme and authority; nil once closed
	tables   map[string]mountTable
	closers  []io.Closer
}

// NewMounts reads the site files and opens the sandbox, if any.
func NewMounts(options Options) (*Mounts, error) {
	conf, err := hadoop.LoadConf(options.ConfDir)
	if err != nil {
		return nil, err
	}
	m := &Mounts{conf: conf, user: options.User, clusters: map[Path]FS{}, tables: map[string]mountTable{}}
	if uri := conf.First("fs.defaultFS", "fs.default.name"); uri != "" {
		if m.defaultFS, err = ParsePath(uri); err != nil || m.defaultFS.Scheme == "" {
			return nil, fmt.Errorf("fs.defaultFS in %s is %q; it must be a URI such as hdfs://host:8020", options.ConfDir, uri)
		}
		m.defaultFS.Name = "/"
	}
	if options.Sandbox != "" {
		sandbox, root, err := openSandbox(options.Sandbox, options.User)
		if err != nil {
			return nil, err
		}
		m.sandbox, m.closers = sandbox, []io.Closer{root}
	}
	return m, nil
}

// DefaultFS returns the root of fs.defaultFS, if the site files set it.
func (m *Mounts) DefaultFS() (Path, bool) { return m.defaultFS, m.defaultFS.Scheme != "" }

// Property returns a property of the site files.
func (m *Mounts) Property(key string) (string, bool) { return m.conf.Lookup(key) }

// Properties yields the properties of the site files, sorted by key.
func (m *Mounts) Properties() iter.Seq2[string, string] { return m.conf.All() }

// Resolve implements [Resolver]. A path with no authority has that of fs.defaultFS,
// if the schemes agree. The name may be a glob.
func (m *Mounts) Resolve(p Path) (FS, string, error) {
	if p.Scheme == "" || !p.IsAbs() {
		return nil, "", fmt.Errorf("%s does not say which file system it is on; write a full URI", p)
	}
	localhost := strings.EqualFold(p.Authority, "localhost")
	switch {
	case m.sandbox != nil && p.IsLocal() && localhost:
		return readOnly{Local()}, p.Name, nil
	case m.sandbox != nil:
		return m.sandbox, p.Name, nil
	case p.IsLocal() && (p.Authority == "" || localhost):
		return Local(), p.Name, nil
	case p.IsLocal():
		return nil, "", fmt.Errorf("%s names the host %q; write a local path with three slashes, as file:///path", p, p.Authority)
	}
	switch p = p.Qualify(m.defaultFS); p.Scheme {
	case "hdfs", "webhdfs", "swebhdfs":
		fsys, err := m.cluster(p.WithName("/"))
		return fsys, p.Name, err
	case "viewfs":
		table, err := m.mountTable(p.Authority)
		if err == nil {
			p, err = table.follow(p)
		}
		if err != nil {
			return nil, "", err
		}
		return m.Resolve(p)
	}
	return nil, "", fmt.Errorf("%w %s: in %s; the schemes served are file, hdfs, webhdfs, swebhdfs and viewfs", ErrScheme, p.Scheme, p)
}

func (m *Mounts) cluster(root Path) (FS, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch known := m.clusters[root]; {
	case known != nil:
		return known, nil
	case m.clusters == nil:
		return nil, hadoop.ErrClosed
	case root.Authority == "":
		return nil, fmt.Errorf("%s names no NameNode, and fs.defaultFS does not give one; write %s://HOST/ or set HADOOP_CONF_DIR", root, root.Scheme)
	case strings.Contains(root.Authority, "@"):
		return nil, fmt.Errorf("a %s path may not name a user; remove the part before the @", root.Scheme)
	case m.user == "":
		return nil, fmt.Errorf("there is no user to reach %s as; set user.name", root)
	}
	site, err := hadoop.NewSite(m.conf)
	if err != nil {
		return nil, err
	}
	fsys, client, err := connect(site, root, m.user)
	if err != nil {
		return nil, err
	}
	m.clusters[root], m.closers = fsys, append(m.closers, client)
	return fsys, nil
}

func (m *Mounts) mountTable(authority string) (table mountTable, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	table, known := m.tables[authority]
	if !known {
		if table, err = readMountTable(m.conf, authority); err == nil {
			m.tables[authority] = table
		}
	}
	return table, err
}

// Close ends every connection. The file systems must not be used afterwards.
func (m *Mounts) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var errs []error
	for _, closer := range m.closers {
		errs = append(errs, closer.Close())
	}
	m.clusters, m.closers = nil, nil
	return errors.Join(errs...)
}

package workflowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/actiontest"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/workflows"
)

const (
	// defaultUser is the same on every machine, as a test's paths must be.
	defaultUser = "test"
	jobFile     = "job.properties"
	// maxUpload is the size beyond which a file, like any jar, is uploaded empty.
	maxUpload = 8 << 20
)

// world is the cluster that a case starts with, its application installed.
type world struct {
	*actiontest.Storage
	cluster    *actions.Cluster
	submission workflows.Submission
	// sources holds where on the disk each uploaded file came from, by its URI.
	sources map[string]string
}

func newWorld(ctx context.Context, c *Case) (*world, error) {
	folder, definition, err := c.application()
	if err != nil {
		return nil, err
	}
	properties, err := c.properties(folder)
	if err != nil {
		return nil, err
	}
	w := &world{
		Storage:    actiontest.NewStorage(properties.Get(workflows.UserProperty)),
		submission: workflows.Submission{Properties: properties}, sources: map[string]string{},
	}
	w.cluster = w.Cluster()
	if err := w.upload(ctx, folder, w.place(definition)); err != nil {
		return nil, c.errorAt(at("app"), "%w", err)
	}
	for target, source := range sorted(c.Upload) {
		if err := w.upload(ctx, c.local(source), w.qualify(target)); err != nil {
			return nil, c.errorAt(at("upload", target), "%w", err)
		}
	}
	for name, content := range sorted(c.Files) {
		if err := w.write(ctx, name, content); err != nil {
			return nil, c.errorAt(at("files", name), "%w", err)
		}
	}
	return w, w.createTables(ctx, c)
}

// local finds a name that the test file gives.
func (c *Case) local(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(c.File), name)
}

// application returns its folder and, if the case names a file, that file's name.
func (c *Case) application() (folder, definition string, err error) {
	folder = c.local(c.App)
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return filepath.Dir(folder), filepath.Base(folder), nil
	}
	if _, err := os.Stat(filepath.Join(folder, app.DefinitionFile)); err != nil {
		return "", "", c.errorAt(at("app"), "there is no %s in %s; name the application's folder or file with app", app.DefinitionFile, folder)
	}
	return folder, "", nil
}

// properties lays the case's over those of the job's file.
func (c *Case) properties(folder string) (workflows.Properties, error) {
	file := filepath.Join(folder, jobFile)
	if c.Config != "" {
		file = c.local(c.Config)
	}
	properties := workflows.Properties{}
	data, err := os.ReadFile(file)
	if err == nil {
		var read workflows.Properties
		read, err = workflows.ReadProperties(file, data)
		maps.Copy(properties, read)
	}
	if err != nil && (c.Config != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, c.errorAt(at("config"), "%w", err)
	}
	for name, value := range c.Properties {
		properties.Set(name, value, fmt.Sprintf("%s:%d", c.File, c.line("properties", name)))
	}
	// As in a real run, a job file cannot choose the user.
	properties.Set(workflows.UserProperty, cmp.Or(strings.TrimSpace(c.Properties[workflows.UserProperty]), defaultUser), c.File)
	return properties, nil
}

// place returns the folder on HDFS in which the job's properties expect the
// application, and makes them name its definition.
func (w *world) place(definition string) dfs.Path {
	properties, _ := w.submission.Properties.Expand() // The submission reports the error.
	if nameNode, err := dfs.ParsePath(properties.Get("nameNode")); err == nil && nameNode.Scheme != "" && !nameNode.IsLocal() {
		w.cluster.DefaultFS = nameNode.WithName("/")
	}
	folder := w.cluster.DefaultFS.WithName(actiontest.AppDir)
	if p, err := dfs.ParsePath(properties.Get(workflows.AppPathProperty)); err == nil && p.IsAbs() && !p.IsLocal() {
		if folder = p.Qualify(folder); path.Ext(p.Name) == ".xml" {
			folder = folder.Dir()
			definition = cmp.Or(definition, app.DefinitionFile)
		}
	}
	w.submission.Properties.Set(workflows.AppPathProperty, folder.Join(definition).String(), "the test")
	return folder
}

// qualify takes a path that [parsePath] has passed.
func (w *world) qualify(written string) dfs.Path {
	p, _ := dfs.ParsePath(written)
	return p.Qualify(w.cluster.DefaultFS)
}

func (w *world) open(p dfs.Path) dfs.FS {
	fsys, _, _ := w.Resolve(p) // It serves every path.
	return fsys
}

// write makes or replaces a file or, for a name that ends in a slash, makes a folder.
func (w *world) write(ctx context.Context, written, content string) error {
	p := w.qualify(written)
	if strings.HasSuffix(written, "/") {
		return w.open(p).MkdirAll(ctx, p.Name, fs.ModePerm)
	}
	return w.put(ctx, p, content)
}

func (w *world) put(ctx context.Context, p dfs.Path, content string) error {
	if err := w.open(p).Remove(ctx, p.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return dfstest.Put(ctx, w.open(p), "/", dfstest.Tree{p.Name: content})
}

// upload copies a file or a folder from the disk, less hidden folders and links to folders.
func (w *world) upload(ctx context.Context, source string, target dfs.Path) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return w.uploadFolder(ctx, source, target)
	case !info.Mode().IsRegular():
		return nil
	}
	var content []byte
	if isXML := path.Ext(source) == ".xml"; isXML || info.Size() <= maxUpload && path.Ext(source) != ".jar" {
		if content, err = os.ReadFile(source); err != nil {
			return err
		}
	}
	w.sources[target.String()] = source
	return w.put(ctx, target, string(content))
}

func (w *world) uploadFolder(ctx context.Context, source string, target dfs.Path) error {
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(source, entry.Name())
		info, err := os.Stat(name)
		if err != nil || info.IsDir() && (!entry.IsDir() || strings.HasPrefix(entry.Name(), ".")) || strings.Contains(entry.Name(), ":") {
			continue // HDFS takes no colon in a name.
		}
		if err := w.upload(ctx, name, target.Join(entry.Name())); err != nil {
			return err
		}
	}
	return w.open(target).MkdirAll(ctx, target.Name, fs.ModePerm)
}

// onDisk rewrites the uploaded files that a message names to the names that an editor opens.
func (w *world) onDisk(message string) string {
	for uri, source := range w.sources {
		message = strings.ReplaceAll(message, uri+":", source+":")
	}
	return message
}

func (w *world) createTables(ctx context.Context, c *Case) error {
	names := slices.Concat(slices.Collect(maps.Keys(c.Tables)), slices.Collect(maps.Keys(c.Partitions)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		table, key := c.Tables[name], "tables"
		if _, ok := c.Partitions[name]; ok {
			key = "partitions"
		}
		if table.Location != "" {
			if _, err := parsePath(table.Location); err != nil {
				return c.errorAt(at("tables", name, "location"), "%w", err)
			}
			table.Location = w.qualify(table.Location).String()
		}
		if err := w.Metastore.Create(ctx, hcattest.Table{
			Name: name, Keys: table.Keys, External: table.External, Location: table.Location, Partitions: c.Partitions[name],
		}); err != nil {
			return c.errorAt(at(key, name), "the table %s: %w", name, err)
		}
	}
	return nil
}

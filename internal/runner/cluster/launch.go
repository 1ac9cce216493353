package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/launcher"
)

// launch submits the application whose id the errand has stored. Nothing that a
// user wrote is in its command: the launcher reads all of that from HDFS.
func (f *fleet) launch(ctx context.Context, e *errand) error {
	files, err := f.containerFiles(ctx, e)
	if err != nil {
		return err
	}
	c := e.crew
	if f.fetchesOwnFiles(c.root) {
		files = map[string]yarn.LocalResource{launcher.BinaryLink: files[launcher.BinaryLink], launcher.SiteLink: files[launcher.SiteLink]}
	}
	posting := launcher.Posting{User: f.cluster.User, Inbox: c.inbox.Path(), Task: c.task, Lease: f.options.Lease}
	submission := yarn.Submission{
		ID: e.Placement.Application, Type: "Howdah Launcher", Name: fmt.Sprintf("howdah:launcher:W=%s:ID=%s", e.AppName, e.Root),
		Queue: c.container.Queue, Priority: c.container.Priority, ViewACL: c.container.ViewACL, ModifyACL: c.container.ModifyACL,
		Tags:           []string{launcher.Tag, launcherTag, c.tag, f.footprint(c).tag()},
		Resources:      yarn.Resources{MemoryMB: c.container.MemoryMB, Cores: max(c.container.Cores, 1)},
		Command:        fmt.Sprintf("./%s %s 1>%s/stdout 2>%[3]s/stderr", launcher.BinaryLink, posting.Argument(), yarn.LogDir),
		LocalResources: files,
	}
	if c.task {
		if submission, err = f.stageTask(ctx, submission, []string{launcher.BinaryLink, posting.Argument()}); err != nil {
			return err
		}
	}
	return f.cluster.YARN.Submit(ctx, submission)
}

func taskFootprint(c actions.Container) footprint {
	return footprint{mapreduce.MasterMemoryMB, mapreduce.StreamingJob{MapMemoryMB: c.MemoryMB}.TaskMemoryMB()}
}

// stageTask returns the map-only job that stands for s, with its staging folder written.
func (f *fleet) stageTask(ctx context.Context, s yarn.Submission, command []string) (yarn.Submission, error) {
	site, err := f.siteFiles()
	if err != nil {
		return s, err
	}
	link, framework, err := mapreduce.Framework(site)
	if err == nil && link != "" {
		var p dfs.Path
		if p, err = dfs.ParsePath(framework); err == nil {
			s.LocalResources[link], _, err = f.localResource(ctx, p.Qualify(f.cluster.DefaultFS), true)
		}
	}
	if err != nil {
		return s, err
	}
	job := mapreduce.StreamingJob{
		ID: s.ID, User: f.cluster.User, Name: s.Name, Queue: s.Queue, Priority: s.Priority, Tags: s.Tags, ViewACL: s.ViewACL, ModifyACL: s.ModifyACL,
		Command: command, MapMemoryMB: s.Resources.MemoryMB, MapCores: s.Resources.Cores, Files: s.LocalResources,
	}
	staging, err := job.Stage(site)
	if err != nil {
		return s, err
	}
	fsys, dir, err := f.resolve(staging.Dir)
	if err == nil {
		err = errors.Join(fsys.RemoveAll(ctx, dir), fsys.MkdirAll(ctx, dir, staging.DirMode))
	}
	if err != nil {
		return s, err
	}
	written := map[string]mapreduce.Written{}
	for name, file := range staging.Files {
		if err := dfs.WriteFile(ctx, fsys, path.Join(dir, name), file.Content, file.Mode); err != nil {
			return s, err
		}
		info, err := fsys.Stat(ctx, path.Join(dir, name))
		if err != nil {
			return s, err
		}
		written[name] = mapreduce.Written{Size: info.Size, ModTime: info.ModTime}
	}
	return job.Submission(site, written)
}

func (f *fleet) resolve(uri string) (dfs.FS, string, error) {
	p, err := dfs.ParsePath(uri)
	if err != nil {
		return nil, "", err
	}
	return f.cluster.Files.Resolve(p.Qualify(f.cluster.DefaultFS))
}

// tidy removes the staging folder that a map-only job leaves if it is killed. One
// that stays wastes space, and no more.
func (f *fleet) tidy(ctx context.Context, c *crew, application string) {
	if !c.task {
		return
	}
	site, _ := f.siteFiles() // The job was staged with it.
	if uri, err := mapreduce.StagingDir(site, f.cluster.User, application); err == nil {
		if fsys, dir, err := f.resolve(uri); err == nil {
			_ = fsys.RemoveAll(ctx, dir)
		}
	}
}

// containerFiles lists what the node puts in the container from its cache: the
// launcher, the site files, and the resources of the attempt that asked for it.
func (f *fleet) containerFiles(ctx context.Context, e *errand) (map[string]yarn.LocalResource, error) {
	files := map[string]yarn.LocalResource{}
	for link, upload := range f.uploads() {
		var err error
		if files[link], err = f.ship(ctx, e.Dir.Path.Dir().Dir(), link, upload); err != nil {
			return nil, fmt.Errorf("upload %s: %w", link, err)
		}
	}
	if e.Work.Main == nil {
		return files, nil
	}
	own, ownErr := e.Work.Main.Libraries(ctx, f.cluster.Files)
	shared, err := e.Work.Main.SharedResources(ctx, f.cluster.Files)
	if err = errors.Join(ownErr, err); outage.Is(err) { // Any other fault is for the launcher to report.
		return nil, err
	}
	for _, r := range slices.Concat(e.Work.Main.Resources, own, shared) {
		// The launcher fetches what the node cannot supply, and reports what is missing.
		if r.Source.IsLocal() || !yarn.Literal(r.Source.Name) || r.Archive && !launcher.Unpacks(r.Source.Name) {
			continue
		}
		switch file, info, err := f.localResource(ctx, r.Source, r.Archive); {
		case err == nil && !info.IsDir():
			files[launcher.LocalizedName(r, info)] = file
		case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
			return nil, err
		}
	}
	return files, nil
}

func (f *fleet) localResource(ctx context.Context, p dfs.Path, archive bool) (yarn.LocalResource, dfs.Info, error) {
	fsys, name, err := f.cluster.Files.Resolve(p)
	if err != nil {
		return yarn.LocalResource{}, dfs.Info{}, err
	}
	info, err := fsys.Stat(ctx, name)
	uri := url.URL{Scheme: p.Scheme, Host: p.Authority, Path: p.Name}
	return yarn.LocalResource{URI: uri.String(), Archive: archive, Visibility: yarn.Private, Size: info.Size, ModTime: info.ModTime}, info, err
}

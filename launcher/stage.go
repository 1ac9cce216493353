package launcher

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/sharelib"
)

// sharedFolder, in the working folder, has a link to the copy of each shared library.
const sharedFolder = ".sharelib"

// setUp completes the program for this machine.
func (a *attempt) setUp(ctx context.Context) error {
	program := a.spec.Main
	if program.Routine != nil {
		return nil
	}
	if err := program.CheckSite(a.Cluster.Site); err != nil {
		return err
	}
	if a.Cluster.YARN != nil {
		if program.Conf == nil {
			program.Conf = map[string]string{}
		}
		program.Conf[actions.TagsProperty] = strings.Trim(strings.Join([]string{program.Conf[actions.TagsProperty], Tag, a.dir.ChildTag()}, ","), ",")
	}
	a.stage = &staged{Stage: actions.Stage{
		Program: program, Cluster: a.Cluster, Dir: a.workDir, HasPrepare: len(a.spec.Block) > 0, Secrets: a.spec.Secrets,
	}}
	for _, r := range program.Resources {
		if !r.Archive && isJar(r.Name) {
			a.stage.jars = append(a.stage.jars, r.Name)
		}
	}
	if err := a.findLibraries(ctx); err != nil {
		return err
	}
	for name, content := range program.Generated {
		if err := a.patiently(ctx, func() error { return a.stage.WriteFile(name, []byte(content)) }); err != nil {
			return err
		}
	}
	if program.Type == "" {
		return nil
	}
	complete := a.Catalog.Types[program.Type].Stage
	if complete == nil {
		return fmt.Errorf("this launcher cannot run %s actions; build howdah and howdah-launcher with the same catalog", program.Type)
	}
	return complete(&a.stage.Stage)
}

// findLibraries asks Hadoop for its class path while the sharelib is being listed.
func (a *attempt) findLibraries(ctx context.Context) error {
	program := a.spec.Main
	hadoop := sync.OnceValues(func() (string, error) { return a.hadoopClassPath(ctx) })
	var asking sync.WaitGroup
	defer asking.Wait()
	if tool := program.Tool(); tool != nil && tool.OwnHadoop == "" {
		asking.Go(func() { _, _ = hadoop() }) // Its error is kept.
	}
	if err := a.fetchShared(ctx); err != nil {
		return &actions.Error{Code: actions.CodeIO, Err: err}
	}
	if program.JVM == nil {
		return nil
	}
	return a.findClassPath(hadoop)
}

// staged is a program that has been set up.
type staged struct {
	actions.Stage
	// jars are the application's and the sharelib's, by their paths in the working folder.
	jars []string
	// classPath is what a JVM has after the working folder.
	classPath []string
}

func isJar(name string) bool { return strings.HasSuffix(strings.ToLower(name), ".jar") }

// fetchShared links each library's copy into the working folder. A JVM finds the
// jars there, so only the other files need a link of their own.
func (a *attempt) fetchShared(ctx context.Context) error {
	var libraries []actions.SharedLibrary
	if err := a.patiently(ctx, func() (err error) {
		libraries, err = a.spec.Main.SharedLibraries(ctx, a.Cluster.Files)
		return err
	}); err != nil || len(libraries) == 0 {
		return err
	}
	cache := sharelib.Cache{Dir: filepath.Join(cmp.Or(a.Cache, a.Scratch), "sharelib"), User: a.Cluster.User, Supplied: func(file sharelib.File) string {
		return a.supplied(actions.Resource{Source: file.Path}, file.Info)
	}}
	var links []actions.Resource
	var copies []string
	for i, library := range libraries {
		if a.Localized != "" {
			library.Files = library.Used // The node has fetched only these.
		}
		var folder string
		if err := a.patiently(ctx, func() (err error) {
			folder, err = cache.Get(ctx, library.Library)
			return err
		}); err != nil {
			return err
		}
		link := path.Join(sharedFolder, strconv.Itoa(i))
		links, copies = append(links, actions.Resource{Name: link}), append(copies, folder)
		for _, file := range library.Used {
			r := actions.Resource{Source: file.Path, Name: file.Name}
			if a.stage.Shared = append(a.stage.Shared, r); isJar(r.Name) && a.spec.Main.JVM != nil {
				a.stage.jars = append(a.stage.jars, path.Join(link, file.Within))
			} else {
				links, copies = append(links, r), append(copies, filepath.Join(folder, file.Within))
			}
		}
	}
	return linkAll(a.workDir, links, copies)
}

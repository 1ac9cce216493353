package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/treecopy"
)

// uploadFolder, in the user's home directory, holds the local applications of jobs
// whose launchers run on YARN.
const uploadFolder = "howdah-apps"

// Limits on an application that is uploaded, which catch a definition that lies in a home directory.
const (
	maxUploadFiles = 20_000
	maxUploadBytes = 4 << 30
)

// upload copies the folder of a local application to the cluster, less the hidden
// entries at its top, and returns where the application is there. Each version of a
// folder has a place of its own, so a running job's files never change, and an
// unchanged folder is not copied again.
func upload(ctx context.Context, cluster *actions.Cluster, local dfs.Path) (dfs.Path, error) {
	info, err := os.Stat(local.Name)
	if err != nil {
		return dfs.Path{}, err
	}
	folder := local.Name
	if !info.IsDir() {
		folder = path.Dir(folder)
	}
	version, entries, err := versionOf(folder)
	if err != nil {
		return dfs.Path{}, err
	}
	fsys, _, err := cluster.Files.Resolve(cluster.DefaultFS.WithName("/user"))
	if err != nil {
		return dfs.Path{}, err
	}
	target := cluster.DefaultFS.WithName(fsys.Home()).Join(uploadFolder, version)
	fsys, name, err := cluster.Files.Resolve(target)
	if err == nil {
		err = fsys.MkdirAll(ctx, name, 0o700)
	}
	if err != nil {
		return dfs.Path{}, err
	}
	job := treecopy.Job{Overwrite: true}
	for _, entry := range entries {
		job.Pairs = append(job.Pairs, treecopy.Pair{
			From: treecopy.Endpoint{FS: dfs.Local(), Name: path.Join(folder, entry)}, To: treecopy.Endpoint{FS: fsys, Name: path.Join(name, entry)},
		})
	}
	uploading.Lock()
	defer uploading.Unlock()
	_, err = treecopy.Run(ctx, job)
	return target.Join(strings.TrimPrefix(local.Name, folder)), err
}

// uploading keeps two jobs of one application from removing each other's unfinished files.
var uploading sync.Mutex

// versionOf names a folder's present state by the names, sizes and times in it, and lists its top.
func versionOf(folder string) (version string, entries []string, err error) {
	tree, sum := os.DirFS(folder), sha256.New()
	fmt.Fprintln(sum, folder)
	var files, bytes int64
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if top := !strings.Contains(name, "/"); top && strings.HasPrefix(name, ".") && entry.IsDir() {
			return fs.SkipDir
		} else if top && strings.HasPrefix(name, ".") {
			return nil
		} else if top {
			entries = append(entries, name)
		}
		info, err := fs.Stat(tree, name)
		if err != nil {
			return err
		}
		if files, bytes = files+1, bytes+info.Size(); files > maxUploadFiles || bytes > maxUploadBytes {
			return fmt.Errorf("its folder holds over %d files or %d GiB; give the application a folder of its own, or put it on HDFS", maxUploadFiles, maxUploadBytes>>30)
		}
		fmt.Fprintln(sum, name, info.Size(), info.ModTime().UnixNano())
		return nil
	})
	return fmt.Sprintf("%.10x", sum.Sum(nil)), entries, err
}

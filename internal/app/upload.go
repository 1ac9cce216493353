package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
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

// uploadedMark is made in a copy once that is whole.
const uploadedMark = ".uploaded"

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
	if err != nil {
		return dfs.Path{}, err
	}
	target = target.Join(strings.TrimPrefix(local.Name, folder))
	uploading.Lock()
	defer uploading.Unlock()
	if _, err := fsys.Stat(ctx, path.Join(name, uploadedMark)); err == nil {
		return target, nil
	}
	if err := fsys.MkdirAll(ctx, name, 0o700); errors.Is(err, fs.ErrPermission) {
		return dfs.Path{}, fmt.Errorf("%w; %s needs a home directory, which an admin of HDFS makes", err, cluster.User)
	} else if err != nil {
		return dfs.Path{}, err
	}
	job := treecopy.Job{Overwrite: true}
	for _, entry := range entries {
		job.Pairs = append(job.Pairs, treecopy.Pair{
			From: treecopy.Endpoint{FS: dfs.Local(), Name: path.Join(folder, entry)}, To: treecopy.Endpoint{FS: fsys, Name: path.Join(name, entry)},
		})
	}
	if _, err := treecopy.Run(ctx, job); err != nil {
		return dfs.Path{}, err
	}
	return target, fsys.MkdirAll(ctx, path.Join(name, uploadedMark), 0o700)
}

// uploading keeps two jobs of one application from removing each other's unfinished files.
var uploading sync.Mutex

// version is a folder's content, as it is being summed up.
type version struct {
	folder       string
	sum          hash.Hash
	files, bytes int64
}

// versionOf names a folder by what it holds, through links too, and lists its top.
func versionOf(folder string) (name string, top []string, err error) {
	entries, err := os.ReadDir(folder)
	v := version{folder: folder, sum: sha256.New()}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && err == nil {
			top, err = append(top, entry.Name()), v.add(entry.Name())
		}
	}
	return fmt.Sprintf("%.10x", v.sum.Sum(nil)), top, err
}

func (v *version) add(name string) error {
	full := path.Join(v.folder, name)
	info, err := os.Stat(full)
	if err != nil {
		return err
	}
	if v.files, v.bytes = v.files+1, v.bytes+info.Size(); v.files > maxUploadFiles || v.bytes > maxUploadBytes {
		return fmt.Errorf("its folder holds over %d files or %d GiB; give the application a folder of its own, or put it on HDFS", maxUploadFiles, maxUploadBytes>>30)
	}
	if info.IsDir() {
		fmt.Fprintf(v.sum, "%q/", name)
		entries, err := os.ReadDir(full)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = v.add(path.Join(name, entries[i].Name()))
		}
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a file nor a folder; take it out of the application", full)
	}
	file, err := os.Open(full)
	if err != nil {
		return err
	}
	defer file.Close()
	fmt.Fprintf(v.sum, "%q %d ", name, info.Size())
	_, err = io.Copy(v.sum, file)
	return err
}

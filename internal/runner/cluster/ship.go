package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/launcher"
)

// cacheFolder, in the user's state folder on HDFS, holds uploads by their digest.
// They never change, so the nodes keep them too.
const cacheFolder = "cache"

// upload is a file that every launcher needs.
type upload struct {
	digest func() (string, error)
	open   func() (io.ReadCloser, error)
}

// daemonSecret matches the properties in which site files give daemons their passwords,
// such as the metastore's for its database. The job's user can read what is uploaded.
var daemonSecret = regexp.MustCompile(`(?i)(password|passwd|zk[.-]auth)$`)

func (f *fleet) uploads() map[string]upload {
	conf := maps.Clone(f.cluster.Conf)
	maps.DeleteFunc(conf, func(key, _ string) bool { return daemonSecret.MatchString(key) })
	site := launcher.MarshalConf(conf)
	return map[string]upload{
		launcher.BinaryLink: {f.binary, func() (io.ReadCloser, error) { return os.Open(f.options.Launcher) }},
		launcher.SiteLink: {
			func() (string, error) { return digest(bytes.NewReader(site)) },
			func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(site)), nil },
		},
	}
}

func digest(r io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, r)
	return fmt.Sprintf("%.16x", sum.Sum(nil)), err
}

func fileDigest(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", fmt.Errorf("%w; put howdah-launcher beside howdah, or name it in the setting launcher", err)
	}
	defer file.Close()
	return digest(file)
}

// ship uploads a file below state, unless that version is there.
func (f *fleet) ship(ctx context.Context, state dfs.Path, name string, u upload) (yarn.LocalResource, error) {
	sum, err := u.digest()
	if err != nil {
		return yarn.LocalResource{}, err
	}
	p := state.Join(cacheFolder, sum, name)
	f.shipping.Lock()
	defer f.shipping.Unlock()
	file, _, err := f.localResource(ctx, p, false)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	fsys, target, err := f.cluster.Files.Resolve(p)
	if err == nil {
		err = put(ctx, fsys, target, u)
	}
	if err != nil {
		return file, err
	}
	file, _, err = f.localResource(ctx, p, false)
	return file, err
}

// put never overwrites: a node refuses a file whose time has changed.
func put(ctx context.Context, fsys dfs.FS, name string, u upload) error {
	source, err := u.open()
	if err != nil {
		return err
	}
	defer source.Close()
	if err := fsys.MkdirAll(ctx, path.Dir(name), 0o700); err != nil {
		return err
	}
	temp := path.Join(path.Dir(name), ".new-"+rand.Text())
	defer fsys.RemoveAll(ctx, temp) //nolint:errcheck // It is gone, unless the upload failed or lost a race.
	w, err := fsys.Create(ctx, temp, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, source)
	if err = errors.Join(err, w.Close()); err != nil {
		return err
	}
	if err := fsys.Rename(ctx, temp, name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

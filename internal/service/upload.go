package service

import (
	"archive/tar"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/outage"
)

// ErrTooLarge is for a request or an upload that is past a limit.
var ErrTooLarge = errors.New("too large")

// maxUploadEntries bounds the files and folders of an upload.
const maxUploadEntries = 10_000

// RealPath names a file on this machine's real disk even in a sandbox, which takes an authority.
func RealPath(name string) dfs.Path {
	return dfs.Path{Scheme: "file", Authority: "localhost", Name: name}
}

// HostPath gives the plainest URI by which a site's jobs read a file of this machine.
func HostPath(site actions.Site, name string) dfs.Path {
	if site.Sandbox != "" {
		return RealPath(name)
	}
	return dfs.LocalPath(name)
}

// Upload unpacks a gzipped tar of an application, of at most limit bytes, into a new
// folder of the state folder's uploads. When it returns that folder, all of it is on disk.
func (l Local) Upload(archive io.Reader, limit int64) (dfs.Path, error) {
	if err := l.MaySubmit(); err != nil {
		return dfs.Path{}, err
	}
	folder := l.Home.Uploads(l.Caller.User) + strings.ToLower(rand.Text())
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return dfs.Path{}, err
	}
	switch err := unpack(archive, folder, limit); {
	case err == nil:
		return HostPath(l.Site, folder), nil
	case errors.Is(err, ErrTooLarge) || outage.Is(err):
		return dfs.Path{}, errors.Join(err, os.RemoveAll(folder))
	default:
		return dfs.Path{}, errors.Join(&engine.Refusal{Err: fmt.Errorf("the upload cannot be unpacked: %w", err)}, os.RemoveAll(folder))
	}
}

func unpack(archive io.Reader, folder string, limit int64) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	// The tar's own headers are bounded too, generously.
	bounded := io.LimitReader(plain, limit+maxUploadEntries*4096)
	entries, left := tar.NewReader(bounded), limit
	for n := 0; ; n++ {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if left -= entry.Size; left < 0 || n == maxUploadEntries {
			return fmt.Errorf("the application is %w: an upload may have %s (the setting max-upload) in %d files; put it on the cluster instead",
				ErrTooLarge, humanize.IBytes(uint64(limit)), maxUploadEntries)
		}
		if err := unpackEntry(root, entry, entries); err != nil {
			return err
		}
	}
	// The checksum comes last.
	if _, err := io.Copy(io.Discard, bounded); err != nil {
		return err
	}
	return syncTree(folder)
}

func unpackEntry(root *os.Root, entry *tar.Header, content io.Reader) error {
	name := filepath.Clean(entry.Name)
	switch {
	case !filepath.IsLocal(name):
		return fmt.Errorf("%q leads out of the application's folder", entry.Name)
	case entry.Typeflag == tar.TypeDir:
		return root.MkdirAll(name, 0o700)
	case entry.Typeflag != tar.TypeReg:
		return fmt.Errorf("%q is neither a file nor a folder; pack what a link points to instead", entry.Name)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|fs.FileMode(entry.Mode)&0o155)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// syncTree makes a folder survive a power cut, as the job that is about to name it will.
func syncTree(folder string) error {
	sync := func(name string) error {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	}
	return errors.Join(
		filepath.WalkDir(folder, func(name string, _ fs.DirEntry, err error) error { return errors.Join(err, sync(name)) }),
		sync(filepath.Dir(folder)))
}

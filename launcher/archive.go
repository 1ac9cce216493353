package launcher

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// unpacker reads an archive and calls add for each of its entries.
type unpacker func(archive *os.File, add func(entry) error) error

type entry struct {
	name string
	mode fs.FileMode
	// link is the target of a symbolic link or, if mode does not say so, a hard one.
	link    string
	content io.Reader
}

// unpackerFor goes by the name, as YARN does. It is nil for a file that is left as it is.
func unpackerFor(name string) unpacker {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".jar"):
		return unzip
	case strings.HasSuffix(name, ".tar"):
		return func(archive *os.File, add func(entry) error) error { return untar(archive, add) }
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return func(archive *os.File, add func(entry) error) error {
			stream, err := gzip.NewReader(archive)
			if err != nil {
				return err
			}
			return untar(stream, add)
		}
	}
	return nil
}

// Unpacks reports whether an <archive> of this name is unpacked.
func Unpacks(name string) bool { return unpackerFor(name) != nil }

// unpackInto writes through an os.Root, so no name or link can lead out of folder.
func unpackInto(ctx context.Context, unpack unpacker, archive, folder string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Mkdir(folder, folderMode); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := unpack(file, func(e entry) error { return errors.Join(ctx.Err(), e.write(root)) }); err != nil {
		return err
	}
	setFolderModes(folder, resourceMode)
	return nil
}

func (e entry) write(root *os.Root) error {
	name := path.Clean(strings.TrimLeft(e.name, "/"))
	if e.mode.IsDir() {
		return root.MkdirAll(name, folderMode)
	}
	if err := root.MkdirAll(path.Dir(name), folderMode); err != nil {
		return err
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case e.mode&fs.ModeSymlink != 0:
		return root.Symlink(e.link, name)
	case e.link != "":
		return root.Link(e.link, name)
	case !e.mode.IsRegular():
		return nil // A device or a pipe.
	}
	file, err := root.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, resourceMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, e.content)
	return errors.Join(err, file.Close())
}

func untar(stream io.Reader, add func(entry) error) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := add(entry{header.Name, header.FileInfo().Mode(), header.Linkname, archive}); err != nil {
			return err
		}
	}
}

// unzip makes no links: as with Java's reader, a link is a file that holds its target.
func unzip(file *os.File, add func(entry) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		content, err := member.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(add(entry{name: member.Name, mode: member.Mode() & fs.ModeDir, content: content}), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

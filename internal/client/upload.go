package client

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/api"
)

// Upload copies a local folder to the server, and returns where jobs find it there.
// Links are followed, and hidden files and folders, such as .git and .env, are left out.
func (c *Client) Upload(ctx context.Context, folder string) (dfs.Path, error) {
	// So that a wrong token or address is found before any bytes are sent.
	if err := c.call(ctx, get("/oozie/v2/admin/status", nil), nil); err != nil {
		return dfs.Path{}, err
	}
	archive, packing := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := pack(packing, folder)
		packing.CloseWithError(err)
		packed <- err
	}()
	var uploaded api.Uploaded
	err := c.call(ctx, request{method: http.MethodPost, path: "/howdah/v1/uploads", contentType: api.TypeUpload, body: archive}, &uploaded)
	archive.Close()
	if packErr := <-packed; packErr != nil && !errors.Is(packErr, io.ErrClosedPipe) {
		return dfs.Path{}, fmt.Errorf("upload %s: %w", folder, packErr)
	} else if err != nil {
		return dfs.Path{}, err
	}
	return dfs.ParsePath(uploaded.Path)
}

func pack(w io.Writer, folder string) error {
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid.
	archive := tar.NewWriter(compressed)
	if err := packEntry(archive, folder, ".", nil); err != nil {
		return err
	}
	return errors.Join(archive.Close(), compressed.Close())
}

// packEntry adds file under name. above holds the folders that lead to it.
func packEntry(archive *tar.Writer, file, name string, above []os.FileInfo) error {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return packFile(archive, file, &tar.Header{Name: name, Size: info.Size(), Mode: int64(info.Mode().Perm())})
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder; move it out of the application", file)
	case slices.ContainsFunc(above, func(folder os.FileInfo) bool { return os.SameFile(folder, info) }):
		return fmt.Errorf("%s links to a folder that holds it; remove the link", file)
	}
	entries, err := os.ReadDir(file)
	if err == nil {
		err = archive.WriteHeader(&tar.Header{Name: name + "/", Typeflag: tar.TypeDir, Mode: 0o755})
	}
	for _, entry := range entries {
		if err == nil && entry.Name()[0] != '.' {
			err = packEntry(archive, filepath.Join(file, entry.Name()), path.Join(name, entry.Name()), append(above, info))
		}
	}
	return err
}

func packFile(archive *tar.Writer, file string, header *tar.Header) error {
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, content)
	return err
}

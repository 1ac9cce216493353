package dfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// nativeHDFS is HDFS over its own protocols, except for the content of
// erasure-coded files, which only WebHDFS can move.
type nativeHDFS struct {
	*hadoop.NameNode
	web *hadoop.WebHDFS
}

// connect returns the client for the scheme and authority of root.
func connect(site *hadoop.Site, root Path, user string) (hadoop.HDFS, error) {
	switch root.Scheme {
	case "webhdfs":
		return hadoop.NewWebHDFS(site, root.Authority, hadoop.PortHTTP, user)
	case "swebhdfs":
		return hadoop.NewWebHDFS(site, root.Authority, hadoop.PortHTTPS, user)
	}
	namenode, err := hadoop.NewNameNode(site, root.Authority, user)
	if err != nil {
		return nil, err
	}
	authority, port := site.WebAuthority(root.Authority)
	web, err := hadoop.NewWebHDFS(site, authority, port, user)
	return nativeHDFS{namenode, web}, err
}

func (h nativeHDFS) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	file, err := h.NameNode.Open(ctx, name)
	if !errors.Is(err, hadoop.ErrErasureCoded) {
		return file, err
	}
	if err := h.checkWeb(ctx, path.Dir(name)); err != nil {
		return nil, err
	}
	return h.web.Open(ctx, name)
}

func (h nativeHDFS) Create(ctx context.Context, name string, perm fs.FileMode) (io.WriteCloser, error) {
	file, err := h.NameNode.Create(ctx, name, perm)
	if !errors.Is(err, hadoop.ErrErasureCoded) {
		return file, err
	}
	if err := h.checkWeb(ctx, path.Dir(name)); err != nil {
		return nil, err
	}
	return h.web.Create(ctx, name, perm)
}

// checkWeb makes sure that the WebHDFS address, which may be a guess, serves the same dir.
func (h nativeHDFS) checkWeb(ctx context.Context, dir string) error {
	native, err := h.Status(ctx, dir)
	if err != nil {
		return err
	}
	web, err := h.web.Status(ctx, dir)
	if errors.Is(clusterError(err), fs.ErrNotExist) || err == nil && web.Inode != native.Inode {
		err = errors.New("its address serves another cluster; set dfs.namenode.http-address in hdfs-site.xml")
	}
	if err != nil {
		return fmt.Errorf("%w: %w", hadoop.ErrErasureCoded, clusterError(err))
	}
	return nil
}

func (h nativeHDFS) Close() error { return errors.Join(h.NameNode.Close(), h.web.Close()) }

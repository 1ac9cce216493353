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

// connect returns the file system at root, and what to close when done with it.
func connect(site *hadoop.Site, root Path, user string) (FS, io.Closer, error) {
	if port, overWeb := webPorts[root.Scheme]; overWeb {
		web, err := hadoop.NewWebHDFS(site, root.Authority, port, user)
		return &cluster{web, site, user}, web, err
	}
	namenode, err := hadoop.NewNameNode(site, root.Authority, user)
	if err != nil {
		return nil, nil, err
	}
	authority, port := site.WebAuthority(root.Authority)
	web, err := hadoop.NewWebHDFS(site, authority, port, user)
	native := nativeHDFS{namenode, web}
	return &joiningCluster{cluster{native, site, user}, namenode}, native, err
}

var webPorts = map[string]hadoop.Port{"webhdfs": hadoop.PortHTTP, "swebhdfs": hadoop.PortHTTPS}

// joiningCluster is a cluster that is a [Joiner].
type joiningCluster struct {
	cluster
	namenode *hadoop.NameNode
}

func (c *joiningCluster) PartSize(ctx context.Context, dir string) (size int64, err error) {
	err = c.do(ctx, "stat", dir, func() error {
		size, err = c.namenode.ConcatBlockSize(ctx, dir)
		return err
	})
	return size, err
}

func (c *joiningCluster) Join(ctx context.Context, name string, parts []string) error {
	return c.do(ctx, "join parts to", name, func() error { return c.namenode.Concat(ctx, name, parts) })
}

func (h nativeHDFS) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	file, err := h.NameNode.Open(ctx, name, offset)
	if !errors.Is(err, hadoop.ErrErasureCoded) {
		return file, err
	}
	if err := h.checkWeb(ctx, path.Dir(name)); err != nil {
		return nil, err
	}
	return h.web.Open(ctx, name, offset)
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

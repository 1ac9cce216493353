package treecopy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"slices"

	"github.com/howdah-project/howdah/dfs"
)

// compareInfo judges a target that is there; nil is a link that dangles.
func compareInfo(source dfs.Info, target *dfs.Info) targetState {
	switch {
	case target == nil || target.Mode&(fs.ModeDir|fs.ModeIrregular) != 0 || target.Size != source.Size:
		return different
	case source.Size == 0 || target.ModTime.UnixMilli() == source.ModTime.UnixMilli():
		return same
	}
	return undecided
}

// compareContents decides every undecided target, and drops the files that are the same.
func (p *plan) compareContents(ctx context.Context) error {
	open := slices.DeleteFunc(slices.Clone(p.files), func(f *file) bool { return f.target != undecided })
	err := each(ctx, metadataCalls, open, func(ctx context.Context, f *file) error {
		source, err := digest(ctx, f.from())
		if err != nil {
			return err
		}
		target, err := digest(ctx, f.to())
		if f.target = different; bytes.Equal(source, target) {
			f.target = same
		}
		return err
	})
	p.files = slices.DeleteFunc(p.files, func(f *file) bool {
		if f.target == same {
			p.skipped.Add(dfs.Info{Size: f.size})
		}
		return f.target == same
	})
	return err
}

func digest(ctx context.Context, e Endpoint) ([]byte, error) {
	r, err := e.FS.Open(ctx, e.Name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, r)
	return hash.Sum(nil), err
}

package launcher

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

const (
	specFile    = "action.json"
	blockFile   = "prepare.xml"
	holderFile  = "holder.json"
	revokedFile = "revoked.json"
	parentFile  = "parent"
	journalFile = "journal.json"
	resultFile  = "result.json"

	// An action directory holds secrets.
	folderMode = 0o700
	fileMode   = 0o600

	maxFileSize = 256 << 20
)

// Dir is an action directory. After an outage, any of its methods can be called again.
type Dir struct {
	Path dfs.Path
	fs   dfs.FS
	name string
	// yarn is nil where no attempt can have child applications.
	yarn   *yarn.Client
	user   string
	onYARN bool
	// application is that of the launcher which uses the directory, if it is on YARN.
	application string
}

// OpenDir finds an action directory, which need not exist. A local one is on the
// real disk, whatever sandbox the cluster has.
func OpenDir(cluster *actions.Cluster, p dfs.Path) (Dir, error) {
	if p.IsLocal() {
		return Dir{Path: p, fs: dfs.Local(), name: p.Name, yarn: cluster.YARN, user: cluster.User}, nil
	}
	fsys, name, err := cluster.Files.Resolve(p)
	return Dir{Path: p, fs: fsys, name: name, yarn: cluster.YARN, user: cluster.User, onYARN: cluster.OnYARN()}, err
}

func (d Dir) at(segments ...string) string { return path.Join(d.name, path.Join(segments...)) }

// Write makes the directory. If it is already there in full it is left alone, for
// a launcher may be reading it.
func (d Dir) Write(ctx context.Context, spec Spec) error {
	err := d.write(ctx, spec)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := d.ReadSpec(ctx); err == nil || errors.Is(err, dfs.ErrUnavailable) || ctx.Err() != nil {
		return err
	}
	if err := errors.Join(d.fs.RemoveAll(ctx, d.at(specFile)), d.fs.RemoveAll(ctx, d.at(blockFile))); err != nil {
		return err
	}
	return d.write(ctx, spec)
}

func (d Dir) write(ctx context.Context, spec Spec) error {
	if err := d.fs.MkdirAll(ctx, d.name, folderMode); err != nil {
		return err
	}
	if spec.HasBlock = len(spec.Block) > 0; spec.HasBlock {
		block, err := spec.Block.MarshalText()
		if err != nil {
			return err
		}
		if err := dfs.WriteFile(ctx, d.fs, d.at(blockFile), block, fileMode); err != nil {
			return err
		}
	}
	spec.Version, spec.Block = FormatVersion, nil
	return d.writeJSON(ctx, d.at(specFile), spec)
}

// ReadSpec reads action.json, with its block from prepare.xml.
func (d Dir) ReadSpec(ctx context.Context) (*Spec, error) {
	spec := new(Spec)
	if err := d.readJSON(ctx, d.at(specFile), spec); err != nil {
		return nil, err
	}
	if spec.Version != FormatVersion {
		return nil, fmt.Errorf("%s has format %d, and this launcher reads %d; install howdah and howdah-launcher together", d.Path, spec.Version, FormatVersion)
	}
	if !spec.HasBlock {
		return spec, nil
	}
	block, err := dfs.ReadFile(ctx, d.fs, d.at(blockFile), maxFileSize)
	if err != nil {
		return nil, err
	}
	return spec, spec.Block.UnmarshalText(block)
}

// Remove deletes the directory. A launcher that comes for it later finds no spec, and does nothing.
func (d Dir) Remove(ctx context.Context) error { return d.fs.RemoveAll(ctx, d.name) }

// RemoveIfEmpty deletes a folder that holds nothing, and fails for any other.
func (d Dir) RemoveIfEmpty(ctx context.Context) error { return d.fs.Remove(ctx, d.name) }

// attempts lists the attempts that have been claimed or withdrawn, oldest first.
func (d Dir) attempts(ctx context.Context) ([]Attempt, error) {
	entries, err := d.fs.List(ctx, d.name)
	var attempts []Attempt
	for _, entry := range entries {
		if attempt, ok := parseAttempt(entry.Name); ok {
			attempts = append(attempts, attempt)
		}
	}
	slices.SortFunc(attempts, Attempt.compare)
	return attempts, err
}

// Result returns an attempt's result, or nil if it has none yet.
func (d Dir) Result(ctx context.Context, a Attempt) (*Result, error) {
	return readIfThere[Result](ctx, d, a, resultFile)
}

func (d Dir) saveJournal(ctx context.Context, a Attempt, journal driver.Journal) error {
	temp := d.at(a.String(), tempName())
	if err := d.writeJSON(ctx, temp, journal); err != nil {
		return err
	}
	return d.fs.Replace(ctx, temp, d.at(a.String(), journalFile))
}

// publish gives the attempt its result, and returns the result that it has then.
func (d Dir) publish(ctx context.Context, a Attempt, result Result) (Result, error) {
	temp := d.at(a.String(), tempName())
	if err := d.writeJSON(ctx, temp, result); err != nil {
		return Result{}, err
	}
	err := d.fs.Rename(ctx, temp, d.at(a.String(), resultFile))
	if !errors.Is(err, fs.ErrExist) {
		return result, err
	}
	var first Result
	if err := d.readJSON(ctx, d.at(a.String(), resultFile), &first); !errors.Is(err, errTorn) {
		return first, err
	}
	return result, d.fs.Replace(ctx, temp, d.at(a.String(), resultFile))
}

// begin makes the attempt's folder with one file in it, and reports false if it exists.
func (d Dir) begin(ctx context.Context, a Attempt, file string, content any) (bool, error) {
	temp := d.at(tempName())
	if err := d.fs.MkdirAll(ctx, temp, folderMode); err != nil {
		return false, err
	}
	if err := d.writeJSON(ctx, path.Join(temp, file), content); err != nil {
		return false, err
	}
	err := d.fs.Rename(ctx, temp, d.at(a.String()))
	if errors.Is(err, fs.ErrExist) {
		return false, d.fs.RemoveAll(ctx, temp)
	}
	return err == nil, err
}

func tempName() string { return ".new-" + rand.Text() }

func (d Dir) writeJSON(ctx context.Context, name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return dfs.WriteFile(ctx, d.fs, name, data, fileMode)
}

// errTorn marks a file that a power cut left named but not written.
var errTorn = errors.New("the file is incomplete")

func (d Dir) readJSON(ctx context.Context, name string, v any) error {
	data, err := dfs.ReadFile(ctx, d.fs, name, maxFileSize)
	if err != nil {
		return err
	}
	err = json.Unmarshal(data, v)
	if _, torn := errors.AsType[*json.SyntaxError](err); torn {
		err = errTorn
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	return nil
}

// readIfThere returns nil for a file of the attempt that is missing or torn.
func readIfThere[T any](ctx context.Context, d Dir, a Attempt, file string) (*T, error) {
	v := new(T)
	switch err := d.readJSON(ctx, d.at(a.String(), file), v); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errTorn):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return v, nil
}

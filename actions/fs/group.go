// Package fs is the action group for files and folders. It is the one
// implementation behind both <prepare> and the <fs> action.
package fs

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"sync"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// Oozie's error codes for the <fs> action.
const (
	codeMkdir        = "FS004"
	codeDelete       = "FS005"
	codeNoSource     = "FS006"
	codeOtherSystem  = "FS007"
	codeRename       = "FS008"
	codeNoMatch      = "FS009"
	codePermissions  = "FS010"
	codeRelative     = "FS011"
	codeManySources  = "FS012"
	codeManyMatches  = "FS013"
	codeAccessDenied = "FS014"
)

// Group is a [driver.Group] for every path that Files can resolve. It claims all
// operations, so it goes last in a driver. Do not copy a Group after first use.
type Group struct {
	Files dfs.Resolver
	// NameNode is the file system of paths that name none.
	NameNode dfs.Path
	// User becomes the owner in a chgrp, as in Oozie. Empty leaves the owner.
	User string
	// AllowRelative puts a relative path under the user's home directory, as
	// <prepare> does. The <fs> action refuses such a path.
	AllowRelative bool
	Policy        Policy

	protections sync.Map // From dfs.FS to prepare.Protections.
}

// Policy is what the operator and the engine ask of deletes.
type Policy struct {
	// Protected adds to the root and the home directories, which always are.
	Protected []Protected `json:"protected,omitempty"`
	// SkipTrash is the choice for a delete that has no skip-trash attribute.
	SkipTrash bool `json:"skipTrash,omitempty"`
	// Screen, if set, is for a [Screener].
	Screen *Screen `json:"screen,omitempty"`
}

// Claims implements [driver.Group].
func (g *Group) Claims(prepare.Op) bool { return true }

// Check implements [driver.Group].
func (g *Group) Check(ctx context.Context, op prepare.Op) (driver.Step, error) {
	if err := checkHoles(op); err != nil {
		return nil, err
	}
	if prepare.Pending(op) {
		return nil, errors.New("a value is known only when the job runs")
	}
	switch op := op.(type) {
	case prepare.Delete:
		return g.checkDelete(ctx, op)
	case prepare.Mkdir:
		at, err := g.locate(op.Path)
		return mkdirStep{at}, err
	case prepare.Copy:
		return g.checkCopy(ctx, op)
	case prepare.Move:
		return g.checkMove(ctx, op)
	case prepare.Chmod:
		return g.checkChmod(op)
	case prepare.Chgrp:
		return g.checkChgrp(op)
	case prepare.Touchz:
		at, err := g.locate(op.Path)
		return touchzStep{at}, err
	case prepare.Setrep:
		return g.checkSetrep(op)
	}
	return nil, fmt.Errorf("files have no %s operation", op.Kind())
}

// coded gives a file system's error its code: FS014 for a denial, else code.
func coded(code string, err error) error {
	if errors.Is(err, iofs.ErrPermission) {
		code = codeAccessDenied
	}
	return driver.WithCode(code, err)
}

// report tells task of the effects of a step that has succeeded.
func report(task driver.Task, effects []driver.Effect) {
	for _, effect := range effects {
		task.Done(effect)
	}
}

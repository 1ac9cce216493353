package fs

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"strconv"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// attributeStep is a chmod, chgrp or setrep.
type attributeStep struct {
	kind    prepare.Kind
	pattern pattern
	depth   prepare.Depth
	set     func(ctx context.Context, name string, info dfs.Info) error
}

func (g *Group) checkChmod(op prepare.Chmod) (driver.Step, error) {
	p, err := g.locatePattern(op.Path)
	if err != nil {
		return nil, err
	}
	mode, err := parseMode(op.Permissions)
	return attributeStep{op.Kind(), p, op.Depth, func(ctx context.Context, name string, _ dfs.Info) error {
		return p.fs.Chmod(ctx, name, mode)
	}}, err
}

func (g *Group) checkChgrp(op prepare.Chgrp) (driver.Step, error) {
	if op.Group == "" {
		return nil, errors.New("the group is empty; name one")
	}
	p, err := g.locatePattern(op.Path)
	return attributeStep{op.Kind(), p, op.Depth, func(ctx context.Context, name string, _ dfs.Info) error {
		return p.fs.Chown(ctx, name, g.User, op.Group)
	}}, err
}

func (g *Group) checkSetrep(op prepare.Setrep) (driver.Step, error) {
	factor, err := strconv.ParseInt(op.Factor, 10, 16)
	if err != nil || factor < 1 {
		return nil, fmt.Errorf("the replication factor %q is not a whole number from 1", op.Factor)
	}
	p, err := g.locatePattern(op.Path)
	return attributeStep{op.Kind(), p, prepare.Itself, func(ctx context.Context, name string, info dfs.Info) error {
		if info.IsDir() {
			return nil
		}
		return p.fs.SetReplication(ctx, name, int(factor))
	}}, err
}

// parseMode takes what FsActionExecutor takes: "750" or "-rwxr-x---".
func parseMode(text string) (iofs.FileMode, error) {
	code := codePermissions
	switch len(text) {
	case 3:
		if bits, err := strconv.ParseUint(text, 8, 32); err == nil {
			return iofs.FileMode(bits), nil
		}
		code = "NumberFormatException"
	case 10:
		var mode iofs.FileMode
		for _, c := range []byte(text[1:]) {
			mode <<= 1
			if c != '-' && c != 'T' && c != 'S' {
				mode |= 1
			}
		}
		if text[9] == 't' || text[9] == 'T' {
			mode |= iofs.ModeSticky
		}
		return mode, nil
	}
	return 0, driver.WithCode(code, fmt.Errorf("the permissions %q are neither three octal digits (750) nor ten characters (-rwxr-x---)", text))
}

func (s attributeStep) Preview(ctx context.Context) ([]driver.Effect, error) {
	s.set = func(context.Context, string, dfs.Info) error { return nil }
	return s.walk(ctx)
}

func (s attributeStep) Apply(ctx context.Context, task driver.Task) error {
	effects, err := s.walk(ctx)
	report(task, effects)
	if err == nil && len(effects) == 0 {
		return driver.WithCode(codeNoMatch, errors.New("nothing matches the path"))
	}
	return err
}

func (s attributeStep) walk(ctx context.Context) ([]driver.Effect, error) {
	matches, err := s.pattern.expand(ctx)
	if err != nil {
		return nil, err
	}
	var effects []driver.Effect
	for _, m := range matches {
		effect := driver.Effect{Op: s.kind, Path: m.String()}
		if err := s.visit(ctx, m, s.depth, &effect); err != nil {
			return effects, coded("", err)
		}
		effects = append(effects, effect)
	}
	return effects, nil
}

// visit sets children before their folder, whose new mode may shut us out. It
// follows no link below the match.
func (s attributeStep) visit(ctx context.Context, m match, depth prepare.Depth, effect *driver.Effect) error {
	if m.info.IsDir() && depth != prepare.Itself {
		children, err := m.fs.List(ctx, m.name)
		if err != nil {
			return err
		}
		if depth == prepare.Children {
			depth = prepare.Itself
		}
		for _, child := range children {
			if child.Mode&iofs.ModeSymlink != 0 {
				continue
			}
			if err := s.visit(ctx, match{m.child(child.Name), child}, depth, effect); err != nil {
				return err
			}
		}
	}
	if !m.info.IsDir() {
		effect.Files++
	}
	return s.set(ctx, m.name, m.info)
}

package watch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/monitor"
)

// audit follows the NameNode's audit log, through its rotation.
type audit struct {
	*watcher
	file *os.File
}

// auditCheckpoint is a place in the log, with the spells that were open there.
type auditCheckpoint struct {
	Inode  uint64            `json:"inode"`
	Offset int64             `json:"offset"`
	Spells map[string]*spell `json:"spells,omitempty"`
}

// spell is one caller's calls: all of an application's, or another's until a pause.
type spell struct {
	Subject monitor.Subject  `json:"subject"`
	First   time.Time        `json:"first"`
	Last    time.Time        `json:"last"`
	Deleted monitor.Deletion `json:"deleted,omitzero"`
	touches []monitor.Touch
}

const (
	auditName = "audit"
	// auditPage is how many bytes are dealt with between two checkpoints.
	auditPage  = 8 << 20
	spellPause = 10 * time.Minute
	// spellLimit keeps a janitor that never pauses from adding up to a mass delete.
	spellLimit = time.Hour
)

func (s *spell) over(now time.Time) bool {
	if s.Subject.Application != "" {
		return now.Sub(s.Last) > spellLimit
	}
	return now.Sub(s.Last) > spellPause || now.Sub(s.First) > spellLimit
}

func (a *audit) close() {
	if a.file != nil {
		_ = a.file.Close() // It was only read.
		a.file = nil
	}
}

func inodeOf(info os.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// resume returns the checkpoint, which at first is the log's end, and the log as it is now.
func (a *audit) resume(ctx context.Context) (at auditCheckpoint, current os.FileInfo, err error) {
	if current, err = os.Stat(a.AuditLog); err != nil {
		return at, nil, err
	}
	at = auditCheckpoint{Inode: inodeOf(current), Offset: current.Size(), Spells: map[string]*spell{}}
	found, err := a.Store.Checkpoint(ctx, auditName, &at)
	if err == nil && !found {
		err = a.Store.SaveCheckpoint(auditName, at)
	}
	return at, current, err
}

func (a *audit) poll(ctx context.Context) error {
	at, current, err := a.resume(ctx)
	if err == nil && at.Inode != inodeOf(current) {
		if err = a.drain(ctx, &at, a.rotated(at.Inode)); err == nil {
			a.close()
			at.Inode, at.Offset = inodeOf(current), 0
			err = a.Store.SaveCheckpoint(auditName, at)
		}
	}
	if err != nil {
		return err
	}
	if current.Size() < at.Offset { // Rotated by truncation.
		at.Offset = 0
	}
	return a.drain(ctx, &at, a.AuditLog)
}

// rotated returns the name that the log with the given inode has now, or "".
func (a *audit) rotated(inode uint64) string {
	folder, base := filepath.Split(a.AuditLog)
	entries, _ := os.ReadDir(filepath.Clean(folder)) // Without them, the rest of that log is lost.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), base) && inodeOf(info) == inode {
			return folder + entry.Name()
		}
	}
	return ""
}

// drain reads the open file, or else the named one, to its last whole line.
func (a *audit) drain(ctx context.Context, at *auditCheckpoint, name string) (err error) {
	if a.file == nil && name == "" {
		a.Logger.Warn("the audit log was rotated away while the monitor was down; its last calls are not judged", "file", a.AuditLog)
		return nil
	}
	if a.file == nil {
		if a.file, err = os.Open(name); err != nil {
			return err
		}
	}
	for before := int64(-1); err == nil && at.Offset > before; {
		before = at.Offset
		err = errors.Join(a.readPage(ctx, at), ctx.Err())
	}
	return err
}

func (a *audit) readPage(ctx context.Context, at *auditCheckpoint) error {
	lines := bufio.NewReader(io.NewSectionReader(a.file, at.Offset, 1<<62))
	start, changed, now := at.Offset, map[*spell]bool{}, time.Time{}
	for at.Offset-start < auditPage {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		at.Offset += int64(len(line))
		if c, ok := parseCall(line); ok {
			if _, matters := reaches[c.command]; matters {
				changed[a.note(ctx, at, c)], now = true, c.time
			}
		}
	}
	if at.Offset == start || ctx.Err() != nil {
		return ctx.Err()
	}
	for s := range changed {
		if s.Subject.Application != "" {
			a.deletions.Store(s.Subject, s.Deleted)
		}
		run := &monitor.Run{Subject: s.Subject, Touches: s.touches, Deleted: s.Deleted}
		if err := a.judge(run, fired{}, a.secretsOf(ctx, run.User, s.First, nil)); err != nil {
			return err
		}
		s.touches = nil
	}
	for key, s := range at.Spells {
		if s.over(now) {
			delete(at.Spells, key)
			a.deletions.Delete(s.Subject)
		}
	}
	return a.Store.SaveCheckpoint(auditName, at)
}

// note adds a call to its caller's spell.
func (a *audit) note(ctx context.Context, at *auditCheckpoint, c call) *spell {
	subject := monitor.Subject{Application: c.application(), User: c.user}
	caller := subject.Application
	if caller == "" {
		caller = strings.TrimPrefix(secret.Set{}.WithCommand([]string{c.context}).Hide(c.context)+"@"+c.address, "@")
		subject.Caller = fmt.Sprintf("%s/%s", caller, c.time.UTC().Format(time.RFC3339))
	}
	key := c.user + " " + caller
	s := at.Spells[key]
	if s == nil || s.over(c.time) {
		s = &spell{Subject: subject, First: c.time}
		at.Spells[key] = s
	}
	s.Last = c.time
	s.touches = append(s.touches, monitor.Touch{How: c.command, Path: c.source, Shallow: !reaches[c.command]})
	if c.target != "" {
		s.touches = append(s.touches, monitor.Touch{How: c.command, Path: c.target, Shallow: true})
	}
	if c.deletes() {
		files, bytes := a.measure(ctx, c)
		s.Deleted.Add(c.source, files, bytes)
	}
	return s
}

// measure counts what went to the trash. The log has no sizes, so any other delete is one file.
func (a *audit) measure(ctx context.Context, c call) (files, bytes int64) {
	if c.trashes() && a.Files != nil {
		if usage, err := a.Files.Usage(ctx, c.target); err == nil {
			return usage.Files, usage.Bytes
		}
	}
	return 1, 0
}

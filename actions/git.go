package actions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/git"
	"github.com/howdah-project/howdah/internal/ssh"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

// Oozie's codes for the git action. A clone that fails has [CodeLauncher].
const (
	codeGitNoKey      = "GIT011"
	codeGitExposedKey = "GIT012"
)

// checkout is a git action, as its launcher gets it.
type checkout struct {
	URI         string       `json:"uri"`
	Branch      string       `json:"branch,omitempty"`
	KeyPath     string       `json:"keyPath,omitempty"`
	Destination prepare.Text `json:"destination"`
}

func describeGit(action *workflows.Resolved, p *Program) error {
	body := action.Body.(*workflows.Git)
	repository, err := git.Parse(body.URI)
	switch {
	case err != nil && action.Pending:
		repository.URI = "(known when it runs)"
	case err != nil:
		return fmt.Errorf("<git-uri>: %w", err)
	case strings.HasPrefix(body.Branch, "-"):
		return fmt.Errorf("the <branch> %q starts with a dash; name a branch or a tag", body.Branch)
	}
	summary := []string{"git", "clone"}
	if body.Branch != "" {
		summary = append(summary, "--branch", body.Branch)
	}
	p.Resources = nil
	return p.setRoutine(
		Routine{Type: workflows.TypeGit, Summary: append(summary, repository.URI, body.Destination.Value), Secrets: repository.Secrets},
		checkout{body.URI, body.Branch, body.KeyPath, body.Destination})
}

func runGit(ctx context.Context, call Call, c checkout) error {
	repository, err := git.Parse(c.URI)
	switch local := repository.Protocol == git.File; {
	case err != nil:
		return err
	case local && call.Cluster.ClusterOnly:
		return fmt.Errorf("only an admin's job may name a repository on the local disk, as %s is; give its address on a server", repository.URI)
	case !local && call.Cluster.Sandbox != "":
		return fmt.Errorf("a job in a sandbox cannot reach %s; give the path of a local clone", repository.URI)
	}
	scratch, err := os.MkdirTemp(call.Dir, "git-")
	if err != nil {
		return err
	}
	clone, dir := git.Clone{Repository: repository, Branch: c.Branch, Env: call.Env}, filepath.Join(scratch, "clone")
	if !call.ownsMachine() {
		clone.Home = scratch
	}
	if err := call.clone(ctx, clone, c.KeyPath, dir); err != nil {
		return fmt.Errorf("clone %s: %w", repository.URI, err)
	}
	if err := git.Confine(dir); err != nil {
		return err
	}
	source := prepare.Plain(dfs.LocalPath(dfs.QuoteGlob(dir)).String())
	return call.Apply(ctx, prepare.Block{prepare.Copy{Source: source, Target: c.Destination, Overwrite: true}})
}

func (c Call) clone(ctx context.Context, clone git.Clone, keyPath, dir string) error {
	run := func(client ssh.Client) error {
		clone.SSH = client
		cmd, err := clone.Command(dir)
		if err != nil {
			return err
		}
		cmd.Stdout, cmd.Stderr = c.Stdout, c.Stderr
		return c.Exec(ctx, cmd)
	}
	key, err := c.gitKey(ctx, keyPath)
	if err != nil {
		return err
	}
	if clone.Protocol != git.SSH {
		return run(nil)
	}
	identity, err := c.identity(ctx, key)
	if err != nil {
		return err
	}
	return c.withSSH(identity, run)
}

// gitKey reads a <key-path>, if there is one. As in Oozie, a group may share it.
func (c Call) gitKey(ctx context.Context, keyPath string) (key []byte, err error) {
	if keyPath == "" {
		return nil, nil
	}
	file, err := c.Locate(keyPath)
	if err == nil {
		key, err = c.readGuarded(ctx, file, othersRead)
	}
	switch {
	case err == nil:
		return key, nil
	case errors.Is(err, errExposed):
		return nil, Errorf(codeGitExposedKey, "the key %w", err)
	}
	return nil, Errorf(codeGitNoKey, "<key-path> must name a key that %s can read: %w", c.Cluster.User, err)
}

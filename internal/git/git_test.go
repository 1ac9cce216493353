package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/git"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]git.Repository{
		"/srv/a b.git":                       {Protocol: git.File, URI: "/srv/a b.git"},
		"file:/srv/a.git":                    {Protocol: git.File, URI: "file:///srv/a.git"},
		"git@example.com:team/a.git":         {Protocol: git.SSH, URI: "git@example.com:team/a.git"},
		"SSH://git@example.com:2222/a.git":   {Protocol: git.SSH, URI: "ssh://git@example.com:2222/a.git"},
		"https://ada:p%40ss@example.com/a":   {Protocol: git.HTTPS, URI: "https://example.com/a", Secrets: []string{"p%40ss", "p@ss"}},
		"https://some-token@example.com/a/b": {Protocol: git.HTTPS, URI: "https://example.com/a/b", Secrets: []string{"some-token", "some-token"}},
	} {
		got, err := git.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, git.Repository{Protocol: got.Protocol, URI: got.URI, Secrets: got.Secrets})
	}
	for _, text := range []string{
		"", "relative/path", "--upload-pack=x", "ext::true", "fd::3", "ftp://example.com/a", "-oX=y:a", "example.com:-a", "ssh://-oX=y/a", "ssh://-u@example.com/a",
		"file://example.com/a", "ssh://ada:hidden@example.com/a", "ada:hidden@example.com:a", "https://ada:hidden%0a@example.com/a",
		"https://ada:hidden/x@example.com/a", "https://example.com/a?token=hidden",
	} {
		_, err := git.Parse(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hidden")
	}
}

func TestConfine(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "clone")
	require.NoError(t, os.Mkdir(dir, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(outer, "private"), []byte("private"), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "file"), []byte("content"), 0o666))
	links := map[string]string{"inside": "file", "out": "../private", "absolute": filepath.Join(outer, "private"), "dangling": "nowhere", "loop": "."}
	for name, target := range links {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	require.NoError(t, git.Confine(dir))
	links["inside"] = "content"
	for name, want := range links {
		got, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

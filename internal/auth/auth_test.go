package auth_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
)

func open(t *testing.T) (home.Home, *store.Store) {
	t.Helper()
	h, err := home.Open(t.TempDir())
	require.NoError(t, err)
	s, err := store.Open(t.Context(), h.Store())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return h, s
}

func TestTheAdminsTokenIsMadeOnceAndKeptPrivate(t *testing.T) {
	t.Parallel()
	h, s := open(t)
	_, err := auth.NewVerifier(h, s, "howdah")
	require.NoError(t, err)
	secret, err := auth.AdminToken(h)
	require.NoError(t, err)
	file := auth.AdminTokenFile(h)
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode())

	restarted, err := auth.NewVerifier(h, s, "howdah")
	require.NoError(t, err)
	identity, err := restarted.Verify(t.Context(), secret)
	require.NoError(t, err)
	assert.Equal(t, auth.Identity{User: "howdah", Admin: true}, identity)
	for _, wrong := range []string{"", secret[:len(secret)-1], secret + " "} {
		_, err = restarted.Verify(t.Context(), wrong)
		require.ErrorIs(t, err, auth.ErrUnauthenticated)
	}

	require.NoError(t, os.WriteFile(file, []byte("\n"), 0o600))
	_, err = auth.NewVerifier(h, s, "howdah")
	require.ErrorContains(t, err, "fewer than")
	require.NoError(t, os.Chmod(file, 0o640))
	_, err = auth.NewVerifier(h, s, "howdah")
	require.ErrorContains(t, err, "open to other users")
}

func TestAUsersTokenIsNeverStored(t *testing.T) {
	t.Parallel()
	h, s := open(t)
	verifier, err := auth.NewVerifier(h, s, "howdah")
	require.NoError(t, err)
	secret, token, err := auth.Issue(s, auth.Identity{User: "ada"})
	require.NoError(t, err)
	identity, err := verifier.Verify(t.Context(), secret)
	require.NoError(t, err)
	assert.Equal(t, auth.Identity{User: "ada"}, identity)

	files, err := filepath.Glob(h.Store() + "*")
	require.NoError(t, err)
	var stored strings.Builder
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		stored.Write(data)
	}
	assert.Contains(t, stored.String(), token.ID)
	assert.NotContains(t, stored.String(), secret)

	require.NoError(t, s.RemoveToken(token.ID))
	_, err = verifier.Verify(t.Context(), secret)
	require.ErrorIs(t, err, auth.ErrUnauthenticated)
	require.ErrorIs(t, s.RemoveToken(token.ID), store.ErrNoToken)
}

func TestRights(t *testing.T) {
	t.Parallel()
	job := &store.Job{ID: "0-W", User: "ada", Group: "bob, carol,"}
	for identity, may := range map[auth.Identity]bool{
		{User: "ada"}: true, {User: "carol"}: true, {User: "eve", Admin: true}: true,
		{User: "eve"}: false, {User: "bo"}: false, {}: false,
	} {
		assert.Equal(t, may, identity.MayUse(job) == nil, "%+v", identity)
	}
	_, err := auth.Identity{}.VisibleTo()
	require.ErrorIs(t, err, auth.ErrUnauthenticated, "an empty name would list everybody's jobs")

	for name, valid := range map[string]bool{
		"ada": true, "svc_etl-2.x": true, "zoë@EXAMPLE.ORG": true,
		"": false, "..": false, "a/b": false, "a,b": false, "a b": false, "a\n": false, "${x}": false, strings.Repeat("a", 129): false,
	} {
		assert.Equal(t, valid, auth.CheckName(name) == nil, name)
	}
}

package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
)

// newSecret has 130 random bits, and a prefix that scanners for leaked secrets can look for.
func newSecret() string { return "howdah_" + rand.Text() }

// digest needs neither salt nor slowness, since a secret cannot be guessed.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Issue makes a token for an identity. Its secret cannot be had again.
func Issue(s *store.Store, identity Identity) (secret string, token store.Token, err error) {
	if err := CheckName(identity.User); err != nil {
		return "", token, err
	}
	secret = newSecret()
	token = store.Token{ID: strings.ToLower(rand.Text()[:8]), User: identity.User, Admin: identity.Admin, Created: time.Now().UTC()}
	return secret, token, s.AddToken(digest(secret), token)
}

// AdminTokenFile is where a state folder keeps its admin's token.
func AdminTokenFile(h home.Home) string { return h.Path("token") }

// minTokenLength is for a token that an operator has put in the file.
const minTokenLength = 20

// AdminToken reads the admin's token, and refuses one that others could have read.
func AdminToken(h home.Home) (string, error) {
	file, err := os.Open(AdminTokenFile(h))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return "", err
	} else if info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("%s is open to other users; delete it, and the server's next start makes a new token", file.Name())
	}
	data, err := io.ReadAll(file)
	secret := strings.TrimSpace(string(data))
	if err == nil && len(secret) < minTokenLength {
		return "", fmt.Errorf("%s holds fewer than %d characters; delete it, and the server's next start makes a new token", file.Name(), minTokenLength)
	}
	return secret, err
}

// Verifier turns a token into an identity. It is safe for concurrent use.
type Verifier struct {
	store       *store.Store
	admin       Identity
	adminDigest []byte
}

// NewVerifier makes the admin's token if the state folder has none. That token
// stands for user. Only the folder's one server may call it.
func NewVerifier(h home.Home, s *store.Store, user string) (*Verifier, error) {
	secret, err := AdminToken(h)
	if errors.Is(err, fs.ErrNotExist) {
		secret = newSecret()
		err = renameio.WriteFile(AdminTokenFile(h), []byte(secret+"\n"), 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("the admin's token: %w", err)
	}
	return &Verifier{s, Identity{User: user, Admin: true}, []byte(digest(secret))}, nil
}

// Verify reads a user's token from the store each time, so a change needs no restart.
func (v *Verifier) Verify(ctx context.Context, secret string) (Identity, error) {
	sum := digest(secret)
	if subtle.ConstantTimeCompare([]byte(sum), v.adminDigest) == 1 {
		return v.admin, nil
	}
	token, err := v.store.Token(ctx, sum)
	if errors.Is(err, store.ErrNoToken) {
		return Identity{}, fmt.Errorf("%w: the token is unknown or has been revoked; an admin makes one with howdah token add", ErrUnauthenticated)
	} else if err != nil {
		return Identity{}, err
	}
	return Identity{User: token.User, Admin: token.Admin}, nil
}

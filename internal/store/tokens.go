package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// ErrNoToken is for a token that was never made, or has been revoked.
var ErrNoToken = errors.New("no such token")

// Token is what is known of a user's credential. The secret is not part of it.
type Token struct {
	ID      string    `json:"id"`
	User    string    `json:"user"`
	Admin   bool      `json:"admin"`
	Created time.Time `json:"created"`
}

// AddToken stores a token under the digest of its secret.
func (s *Store) AddToken(digest string, token Token) error {
	data, err := json.Marshal(token)
	if err != nil {
		return err
	}
	return s.writer.do(func(tx *transaction) error {
		tx.exec(`INSERT INTO tokens (digest, id, record) VALUES (?, ?, ?)`, digest, token.ID, string(data))
		return nil
	})
}

// Token returns the token whose secret has the given digest.
func (s *Store) Token(ctx context.Context, digest string) (*Token, error) {
	tokens, err := collect(ctx, s.db, record[Token], `SELECT record FROM tokens WHERE digest = ?`, digest)
	if err != nil {
		return nil, err
	}
	if len(tokens) == 0 {
		return nil, ErrNoToken
	}
	return tokens[0], nil
}

// Tokens returns them all, by id.
func (s *Store) Tokens(ctx context.Context) ([]*Token, error) {
	return collect(ctx, s.db, record[Token], `SELECT record FROM tokens ORDER BY id`)
}

// RemoveToken forgets a token.
func (s *Store) RemoveToken(id string) error {
	return s.writer.do(func(tx *transaction) error {
		if removed, _ := tx.exec(`DELETE FROM tokens WHERE id = ?`, id); removed == 0 {
			return fmt.Errorf("%w: %s", ErrNoToken, id)
		}
		return nil
	})
}

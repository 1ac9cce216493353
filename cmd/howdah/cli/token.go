package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/store"
)

func (c *cli) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Manage the tokens of the server's users",
		Long:  "Manage the tokens of the server's users, in this state folder. A change needs no restart.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var admin bool
	add := c.storeCommand("add USER", "Make a token, and print it this once", 1, func(_ *cobra.Command, s *store.Store, args []string) error {
		return c.addToken(s, auth.Identity{User: args[0], Admin: admin})
	})
	add.Flags().BoolVar(&admin, "admin", false, "let it submit jobs and act on everybody's")
	cmd.AddCommand(add,
		c.storeCommand("list", "List the tokens, without their secrets", 0, c.listTokens),
		c.storeCommand("revoke ID|USER", "Revoke one token, or all of a user's", 1, c.revokeTokens))
	return cmd
}

func (c *cli) addToken(s *store.Store, identity auth.Identity) error {
	secret, token, err := auth.Issue(s, identity)
	if err != nil {
		return err
	}
	c.say("Made token %s for %s, for the server of %s. It cannot be shown again.", token.ID, token.User, c.settings.Home)
	return c.result(struct {
		store.Token
		Secret string `json:"token"`
	}{token, secret}, func(out *printer) { out.line(0, "%s", secret) })
}

func (c *cli) listTokens(cmd *cobra.Command, s *store.Store, _ []string) error {
	tokens, err := s.Tokens(cmd.Context())
	if err != nil {
		return err
	}
	return c.showTokens(tokens)
}

func (c *cli) showTokens(tokens []*store.Token) error {
	slices.SortFunc(tokens, func(a, b *store.Token) int { return a.Created.Compare(b.Created) })
	return c.result(append([]*store.Token{}, tokens...), func(out *printer) {
		out.row("ID", "USER", "RIGHTS", "CREATED")
		for _, token := range tokens {
			rights := "user"
			if token.Admin {
				rights = "admin"
			}
			out.row(token.ID, token.User, rights, clock(token.Created))
		}
	})
}

func (c *cli) revokeTokens(cmd *cobra.Command, s *store.Store, args []string) error {
	tokens, err := s.Tokens(cmd.Context())
	if err != nil {
		return err
	}
	// The argument is not repeated, since it may be a token itself.
	if tokens = slices.DeleteFunc(tokens, func(t *store.Token) bool { return t.ID != args[0] && t.User != args[0] }); len(tokens) == 0 {
		return fmt.Errorf("%w; give an id or a user that howdah token list shows", store.ErrNoToken)
	}
	for _, token := range tokens {
		if err := s.RemoveToken(token.ID); err != nil && !errors.Is(err, store.ErrNoToken) {
			return err
		}
	}
	c.say("Revoked %s.", count(int64(len(tokens)), "token"))
	return c.showTokens(tokens)
}

package engine

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestALobbyKeepsOrderAndLetsTheCancelledThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, leave := &lobby{places: 1}, make(chan struct{})
		started := make(chan string, 5)
		var queued []string
		enter := func(ctx context.Context, name string) {
			l.enter(ctx, func() {
				if started <- name; ctx.Err() == nil {
					<-leave
				}
			}, func() { queued = append(queued, name) })
		}
		killed, kill := context.WithCancel(t.Context())
		enter(t.Context(), "first")
		enter(t.Context(), "second")
		enter(killed, "killed")
		enter(t.Context(), "third")
		assert.Equal(t, "first", <-started)
		kill()
		assert.Equal(t, "killed", <-started)
		for _, name := range []string{"second", "third"} {
			synctest.Wait()
			assert.Empty(t, started)
			leave <- struct{}{}
			assert.Equal(t, name, <-started)
		}
		close(leave)
		synctest.Wait()
		enter(t.Context(), "late")
		assert.Equal(t, "late", <-started)
		assert.Equal(t, []string{"second", "killed", "third"}, queued)
	})
}

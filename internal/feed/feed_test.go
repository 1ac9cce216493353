package feed_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/feed"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
)

type fixture struct {
	t     *testing.T
	home  home.Home
	store *store.Store
	job   *store.Job
}

func newFixture(t *testing.T) fixture {
	h, err := home.Open(t.TempDir())
	require.NoError(t, err)
	s, err := store.Open(t.Context(), h.Store())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return fixture{t, h, s, &store.Job{ID: "J"}}
}

func (f fixture) commit(events int) {
	require.NoError(f.t, f.store.Commit(store.Change{Job: f.job, Events: make([]history.Event, events)}))
}

func (f fixture) start(listeners map[string]history.Listener) *feed.Feed {
	events, err := feed.Open(f.t.Context(), f.home, f.store, slog.New(slog.DiscardHandler), listeners)
	require.NoError(f.t, err)
	events.Start()
	return events
}

// recorder notes the seq of each event that it takes, and refuses every other call.
type recorder struct {
	calls int
	seqs  []int64
}

func (r *recorder) Listen(_ context.Context, events []history.Event) error {
	if r.calls++; r.calls%2 == 1 {
		return errors.New("not now")
	}
	for _, event := range events {
		r.seqs = append(r.seqs, event.Seq)
	}
	return nil
}

func between(first, last int64) (seqs []int64) {
	for seq := first; seq <= last; seq++ {
		seqs = append(seqs, seq)
	}
	return seqs
}

func TestAStuckListenerHoldsUpNobodyAndResumes(t *testing.T) {
	t.Parallel()
	f, flaky, reached := newFixture(t), &recorder{}, make(chan struct{})
	f.commit(2) // Before they are enrolled.
	ctx, giveUp := context.WithCancel(t.Context())
	first := f.start(map[string]history.Listener{"flaky": flaky, "stuck": history.ListenerFunc(func(ctx context.Context, _ []history.Event) error {
		close(reached)
		<-ctx.Done()
		return ctx.Err()
	})})
	f.commit(1)
	<-reached
	f.commit(450)
	closed := make(chan error)
	go func() { closed <- first.Close(ctx) }()
	require.Eventually(t, func() bool {
		cursor, _ := f.store.Cursor(ctx, "flaky")
		return cursor == 453
	}, 600*feed.Poll, feed.Poll/10)
	giveUp()
	require.EqualError(t, <-closed, "the listener stuck has not taken every event; the next server or run sends it the rest")

	f.commit(1)
	mended := &recorder{}
	require.NoError(t, f.start(map[string]history.Listener{"flaky": flaky, "stuck": mended}).Close(t.Context()))
	assert.Equal(t, between(3, 454), flaky.seqs)
	assert.Equal(t, between(3, 454), mended.seqs)
}

func TestAListenerMayPanicOrNeverReturn(t *testing.T) {
	t.Parallel()
	f, calls, release := newFixture(t), 0, make(chan struct{})
	defer close(release)
	ctx, giveUp := context.WithCancel(t.Context())
	events := f.start(map[string]history.Listener{"faulty": history.ListenerFunc(func(context.Context, []history.Event) error {
		if calls++; calls == 1 {
			panic("a fault")
		}
		giveUp()
		<-release
		return errors.New("too late")
	})})
	f.commit(1)
	require.ErrorContains(t, events.Close(ctx), "the listener faulty has not taken every event")
}

func TestOneProcessAtATimeServesAListener(t *testing.T) {
	t.Parallel()
	f, a, b := newFixture(t), &recorder{}, &recorder{}
	first := f.start(map[string]history.Listener{"shared": a})
	f.commit(1)
	require.Eventually(t, func() bool {
		cursor, _ := f.store.Cursor(t.Context(), "shared")
		return cursor == 1
	}, 600*feed.Poll, feed.Poll/10)
	second, third := f.start(map[string]history.Listener{"shared": b}), f.start(map[string]history.Listener{"shared": b})
	f.commit(2)
	require.NoError(t, second.Close(t.Context()))
	require.NoError(t, first.Close(t.Context()))
	f.commit(1)
	require.NoError(t, third.Close(t.Context()))
	assert.Equal(t, between(1, 3), a.seqs)
	assert.Equal(t, between(4, 4), b.seqs)
}

func TestWebhookSignsAndSplitsBodies(t *testing.T) {
	t.Parallel()
	bodies := make(chan []byte, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		signature := hmac.New(sha256.New, []byte("key"))
		signature.Write(body)
		assert.Equal(t, fmt.Sprintf("sha256=%x", signature.Sum(nil)), r.Header.Get(feed.SignatureHeader))
		bodies <- body
		w.WriteHeader(http.StatusNoContent)
	}))
	defer receiver.Close()
	webhook, err := feed.NewWebhook(receiver.URL, "key")
	require.NoError(t, err)
	large := history.Event{Outcome: history.Outcome{Message: strings.Repeat("x", 200<<10)}}
	require.NoError(t, webhook.Listen(t.Context(), []history.Event{large, large, large}))
	require.Len(t, bodies, 2)
	assert.Equal(t, 2, bytes.Count(<-bodies, []byte("}\n")))
	assert.Equal(t, 1, bytes.Count(<-bodies, []byte("}\n")))
}

func TestWebhookFailsWithoutQuotingItsURL(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	webhook, err := feed.NewWebhook(receiver.URL+"/hunter2?token=hunter2", "")
	require.NoError(t, err)
	require.ErrorContains(t, webhook.Listen(t.Context(), make([]history.Event, 1)), "answered 302")
	receiver.Close()
	err = webhook.Listen(t.Context(), make([]history.Event, 1))
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
	_, err = feed.NewWebhook("example.test/hunter2", "")
	require.EqualError(t, err, "it must look like https://host/path")
}

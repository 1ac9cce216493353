package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/archive"
	"github.com/howdah-project/howdah/internal/feed"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
)

var addedListeners = map[string]history.Listener{}

// AddListener has a build's own listener hear the events of all jobs. Call it before
// [Main]. The listener's cursor is kept under its name.
func AddListener(name string, listener history.Listener) {
	addedListeners["own-"+url.PathEscape(name)] = listener
}

// listen enrols the listeners, which are served from the call of start until the command ends.
func (c *cli) listen(ctx context.Context, h home.Home, s *store.Store, logger *slog.Logger) (start func(), _ error) {
	listeners, err := c.listeners(s)
	if err != nil {
		return nil, err
	}
	events, err := feed.Open(ctx, h, s, logger, listeners)
	if err != nil {
		return nil, err
	}
	c.closers = append(c.closers, func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noticeGrace)
		defer cancel()
		return events.Close(ctx)
	})
	return events.Start, nil
}

// listeners names each by where its events go, since the processes of one state folder may differ in their settings.
func (c *cli) listeners(s *store.Store) (map[string]history.Listener, error) {
	listeners, settings := maps.Clone(addedListeners), c.settings
	add := func(sort, destination string, listener history.Listener) {
		listeners[fmt.Sprintf("%s-%.4x", sort, sha256.Sum256([]byte(destination)))] = listener
	}
	if settings.HistoryDir != "" {
		if !strings.HasPrefix(settings.HistoryDir, "/") && !strings.Contains(settings.HistoryDir, ":/") {
			return nil, fmt.Errorf("history-dir is %q; give an absolute local path, or a URI such as hdfs:///howdah/history", settings.HistoryDir)
		}
		files, dir, err := c.historyPlace(settings.HistoryDir)
		if err != nil {
			return nil, fmt.Errorf("history-dir: %w", err)
		}
		add("history-dir", settings.HistoryDir, archive.Archive{Store: s, Files: files, Dir: dir})
	}
	kinds, err := history.ParseKinds(settings.WebhookKinds...)
	switch {
	case err != nil:
		return nil, fmt.Errorf("webhook-kinds: %w", err)
	case settings.WebhookURL == "" && (len(kinds) > 0 || settings.WebhookSecret != ""):
		return nil, errors.New("webhook-kinds and webhook-secret are for a webhook; set webhook-url too")
	case settings.WebhookURL != "":
		webhook, err := feed.NewWebhook(settings.WebhookURL, settings.WebhookSecret)
		if err != nil {
			return nil, fmt.Errorf("webhook-url: %w", err)
		}
		add("webhook", webhook.Destination(), history.Only(history.Filter{Kinds: kinds}, webhook))
	}
	return listeners, nil
}

// historyPlace finds a file or folder. One without a scheme is on the local disk, and no sandbox applies.
func (c *cli) historyPlace(written string) (dfs.FS, string, error) {
	if !strings.Contains(written, ":/") {
		name, err := filepath.Abs(written)
		return dfs.Local(), name, err
	}
	p, err := dfs.ParsePath(written)
	if err != nil {
		return nil, "", err
	}
	mounts, err := dfs.NewMounts(dfs.Options{ConfDir: c.settings.HadoopConfDir, User: caller()})
	if err != nil {
		return nil, "", err
	}
	c.closers = append(c.closers, mounts.Close)
	return mounts.Resolve(p)
}

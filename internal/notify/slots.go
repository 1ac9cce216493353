package notify

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// slots bound the requests under way, in all and to each host.
type slots struct {
	all     *semaphore.Weighted
	perHost int64

	mu    sync.Mutex
	hosts map[string]*host
}

// host is kept only while it has users, who hold a slot or wait for one.
type host struct {
	slots *semaphore.Weighted
	users int
}

func newSlots(n int) *slots {
	return &slots{all: semaphore.NewWeighted(int64(n)), perHost: int64(max(n/4, 1)), hosts: map[string]*host{}}
}

// hold runs f in a slot.
func (s *slots) hold(ctx context.Context, name string, f func() error) error {
	ofHost := s.use(name, 1)
	defer s.use(name, -1)
	for _, slot := range []*semaphore.Weighted{ofHost, s.all} {
		if err := slot.Acquire(ctx, 1); err != nil {
			return err
		}
		defer slot.Release(1)
	}
	return f()
}

func (s *slots) use(name string, users int) *semaphore.Weighted {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.hosts[name]
	if h == nil {
		h = &host{slots: semaphore.NewWeighted(s.perHost)}
		s.hosts[name] = h
	}
	if h.users += users; h.users == 0 {
		delete(s.hosts, name)
	}
	return h.slots
}

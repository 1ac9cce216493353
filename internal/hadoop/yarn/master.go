package yarn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// ErrLost means that YARN no longer knows this attempt: it was killed, given up
// or replaced. Its master must stop its work and exit.
var ErrLost = errors.New("YARN no longer knows this application attempt")

const (
	masterProtocol    = "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB"
	masterTokenKind   = "YARN_AM_RM_TOKEN" //nolint:gosec // It names a kind, and is no secret.
	heartbeatInterval = time.Second
)

// Master is this process as a registered application master that asks for no
// containers. To have YARN start another attempt, exit without [Master.Finish].
type Master struct {
	rpc   *hadoop.RPC
	token atomic.Pointer[hadoop.Token]
	// responseID belongs to the heartbeat, and to Finish once that has stopped.
	responseID uint64

	stopBeating   context.CancelFunc
	stopped, lost chan struct{}
}

// Register announces this container's process as its application's master, and
// keeps it known until [Master.Finish] or [Master.Close], through restarts and
// failovers of the ResourceManager. It waits for one until ctx ends; ctx has no
// effect once it has returned. conf must give the scheduler's address, which a
// container's environment does not: [MasterSettings] are all that it needs.
func Register(ctx context.Context, conf func(key string) (string, bool)) (*Master, error) {
	if err := site(conf).checkProtection(); err != nil {
		return nil, err
	}
	addresses, err := SchedulerAddresses(conf)
	if err != nil {
		return nil, err
	}
	token, err := masterToken()
	if err != nil {
		return nil, err
	}
	m := &Master{stopped: make(chan struct{}), lost: make(chan struct{})}
	m.token.Store(&token)
	service := &hadoop.Service{Name: "the ResourceManager's scheduler", Addresses: addresses, ConnectTimeout: 3 * time.Second, CallTimeout: 30 * time.Second}
	m.rpc = hadoop.NewTokenRPC(service, masterProtocol, func() hadoop.Token { return *m.token.Load() })
	if err := persist(ctx, m.register); err != nil {
		return nil, errors.Join(fmt.Errorf("registering as the application's master: %w", err), m.rpc.Close())
	}
	ctx, m.stopBeating = context.WithCancel(context.WithoutCancel(ctx))
	go m.beat(ctx)
	return m, nil
}

// MasterSettings returns the properties that [Register] needs, for a submitter
// to pass on. It fails if no master could register with this cluster.
func MasterSettings(conf func(key string) (string, bool)) (map[string]string, error) {
	addresses, err := SchedulerAddresses(conf)
	if err = errors.Join(err, site(conf).checkProtection()); err != nil {
		return nil, err
	}
	if !site(conf).highlyAvailable() {
		return map[string]string{portScheduler.key: addresses[0]}, nil
	}
	ids := site(conf).list(keyIDs)
	settings := map[string]string{keyHA: "true", keyIDs: strings.Join(ids, ",")}
	for i, id := range ids {
		settings[portScheduler.key+"."+id] = addresses[i]
	}
	return settings, nil
}

func (s site) checkProtection() error {
	const key = "hadoop.rpc.protection"
	levels := s.list(key)
	if len(levels) > 0 && !slices.ContainsFunc(levels, func(level string) bool { return strings.EqualFold(level, "authentication") }) {
		return fmt.Errorf("the site files set %s to %s, and Howdah's application master neither signs nor encrypts its calls; "+
			"add authentication to that list on the cluster, or use --runner mapreduce", key, s.get(key))
	}
	return nil
}

func masterToken() (hadoop.Token, error) {
	file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	if file == "" {
		return hadoop.Token{}, errors.New("HADOOP_TOKEN_FILE_LOCATION is not set; only a process that YARN started can be an application master")
	}
	tokens, err := hadoop.ReadTokens(file)
	if err != nil {
		return hadoop.Token{}, err
	}
	at := slices.IndexFunc(tokens, func(t hadoop.Token) bool { return t.Kind == masterTokenKind })
	if at < 0 {
		return hadoop.Token{}, fmt.Errorf("%s holds no %s; only an application's first container can be its master", file, masterTokenKind)
	}
	return tokens[at], nil
}

// Lost is closed when YARN says that it no longer knows this attempt. A
// ResourceManager that cannot be reached does not close it.
func (m *Master) Lost() <-chan struct{} { return m.lost }

// Finish tells YARN the application's outcome, which is final: no further
// attempt follows even [Failed]. It waits for a ResourceManager until ctx ends,
// and fails with [ErrLost] if the attempt is over already. It closes the Master
// whatever happens, and must be called at most once.
func (m *Master) Finish(ctx context.Context, status FinalStatus, diagnostics string) error {
	defer m.Close()
	code := slices.Index([]FinalStatus{Undefined, Succeeded, Failed, Killed}, status)
	if code <= 0 {
		return fmt.Errorf("%q is not an outcome that an application can finish with", status)
	}
	m.stopBeating()
	<-m.stopped
	request := hadoop.Message{}.WithText(1, strings.ToValidUTF8(diagnostics, "?")).WithUint(3, uint64(code))
	tries := 0
	err := persist(ctx, func(ctx context.Context) error {
		tries++
		reply, err := m.callRegistered(ctx, "finishApplicationMaster", func() hadoop.Message { return request })
		switch stored := reply.Bool(1); {
		case err != nil:
			return err
		case !stored:
			return errNotStored
		case tries == 1: // Storing starts with the first call, so that is another outcome.
			return ErrLost
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("reporting the application's outcome: %w", err)
	}
	return nil
}

// Close stops the heartbeat and reports no outcome. It is safe to repeat.
func (m *Master) Close() {
	m.stopBeating()
	<-m.stopped
	_ = m.rpc.Close()
}

func (m *Master) register(ctx context.Context) error {
	host := os.Getenv("NM_HOST")
	_, err := m.call(ctx, "registerApplicationMaster", hadoop.Message{}.WithText(1, host))
	if remote, ok := errors.AsType[*hadoop.RemoteError](err); ok && strings.Contains(remote.Message, "already registered") {
		err = nil // the reply to an earlier try was lost
	}
	if err == nil {
		m.responseID = 0
	}
	return err
}

// beat outlasts every error but the loss of the attempt, to which any lasting one leads.
func (m *Master) beat(ctx context.Context) {
	const requestID, replyID, replyToken = 4, 2, 12
	defer close(m.stopped)
	for sleep(ctx, heartbeatInterval) == nil {
		reply, err := m.callRegistered(ctx, "allocate", func() hadoop.Message { return hadoop.Message{}.WithUint(requestID, m.responseID) })
		if errors.Is(err, ErrLost) {
			close(m.lost)
			return
		}
		if err != nil {
			continue
		}
		m.responseID = reply.Uint(replyID)
		if rolled := reply.Nested(replyToken); rolled != nil {
			m.token.Store(new(hadoop.TokenFromMessage(rolled)))
		}
	}
}

// callRegistered is call, which first registers again if the ResourceManager is a new one.
func (m *Master) callRegistered(ctx context.Context, method string, request func() hadoop.Message) (hadoop.Message, error) {
	reply, err := m.call(ctx, method, request())
	if remoteClass(err) != "ApplicationMasterNotRegisteredException" {
		return reply, err
	}
	if err := m.register(ctx); err != nil {
		return nil, err
	}
	return m.call(ctx, method, request())
}

func (m *Master) call(ctx context.Context, method string, request hadoop.Message) (hadoop.Message, error) {
	reply, err := m.rpc.Call(ctx, method, request)
	if class := remoteClass(err); class == "ApplicationAttemptNotFoundException" || class == "SecretManager$InvalidToken" {
		return nil, fmt.Errorf("%w: %w", ErrLost, err)
	}
	return reply, err
}

func remoteClass(err error) string {
	if remote, ok := errors.AsType[*hadoop.RemoteError](err); ok {
		return remote.Class
	}
	return ""
}

var errNotStored = errors.New("the ResourceManager has not stored the outcome yet")

// persist repeats a call for as long as waiting can help and ctx lasts.
func persist(ctx context.Context, call func(context.Context) error) error {
	var last error
	for wait := 2 * time.Millisecond; ; wait = min(wait*3/2, heartbeatInterval) {
		err := call(ctx)
		if errors.Is(err, hadoop.ErrUnreachable) || errors.Is(err, errNotStored) || remoteClass(err) == "RetriableException" {
			if last, err = err, sleep(ctx, wait); err == nil {
				continue
			}
		}
		if err != nil && last != nil && ctx.Err() != nil {
			return fmt.Errorf("%w: %w", last, err)
		}
		return err
	}
}

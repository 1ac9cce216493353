// Package auth says who is calling the server, and what they may do.
package auth

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/howdah-project/howdah/internal/store"
)

// The refusals.
var (
	ErrUnauthenticated = errors.New("not authenticated")
	// ErrNotYours is for a job that is neither the caller's nor shared with them.
	ErrNotYours = errors.New("not authorized")
	ErrNotAdmin = errors.New("only an admin may")
)

// Identity is who asks for something. The zero Identity may do nothing.
type Identity struct {
	User  string
	Admin bool
	// Proxied marks an admin who acts for User, and so reaches only the jobs that User would.
	Proxied bool
}

func (i Identity) overseesAll() bool { return i.Admin && !i.Proxied }

// MayUse returns [ErrNotYours] unless the caller may read and steer the job: as an
// admin, as its user, or because its ACL names them.
func (i Identity) MayUse(job *store.Job) error { return i.mayUse(job.ID, job.OpenTo(i.User)) }

// MayUseSchedule is MayUse for a coordinator or a bundle.
func (i Identity) MayUseSchedule(s *store.Schedule) error { return i.mayUse(s.ID, s.OpenTo(i.User)) }

func (i Identity) mayUse(id string, open bool) error {
	if i.overseesAll() || open {
		return nil
	}
	return fmt.Errorf("%s is %w for %s; its oozie.job.acl would have to name them", i.User, ErrNotYours, id)
}

// VisibleTo is MayUse for a list, as [store.Filter] takes it.
func (i Identity) VisibleTo() (string, error) {
	switch {
	case i.overseesAll():
		return "", nil
	case i.User == "":
		return "", ErrUnauthenticated
	}
	return i.User, nil
}

// MustBeAdmin returns [ErrNotAdmin], followed by what was tried, unless the caller is one.
func (i Identity) MustBeAdmin(to string) error {
	if i.Admin {
		return nil
	}
	return fmt.Errorf("%s is not an admin, and %w %s", i.User, ErrNotAdmin, to)
}

// As returns the identity with which an admin acts for another user. A gateway such as
// Hue passes its users' requests on in this way, and leaves it to the server to check them.
func (i Identity) As(user string) (Identity, error) {
	if user == i.User {
		return i, nil
	}
	if err := i.MustBeAdmin("act as another user with doAs"); err != nil {
		return Identity{}, err
	}
	if err := CheckName(user); err != nil {
		return Identity{}, err
	}
	return Identity{User: user, Admin: true, Proxied: true}, nil
}

// validName has no character with a meaning in a path, an ACL, a cookie or a header.
var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@$-]{0,127}$`)

// ErrName is for text that cannot be the name of a user.
var ErrName = errors.New("a name has up to 128 letters, digits and _ . @ $ -, and starts with a letter, a digit or _")

// CheckName returns [ErrName] unless name can be that of a user.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%.140q: %w", name, ErrName)
	}
	return nil
}

package treecopy

import (
	"context"
	"fmt"

	"github.com/howdah-project/howdah/dfs"
)

// overlap finds a folder or file that a job would both read and write. It goes
// by [dfs.ID], so no spelling of a host, protocol or symbolic link hides one.
type overlap struct{ read, written []identified }

type identified struct {
	Endpoint
	id dfs.ID
}

func (o *overlap) reads(e Endpoint, info dfs.Info) { o.read = append(o.read, identified{e, info.ID}) }

func (o *overlap) writes(e Endpoint, info dfs.Info) {
	o.written = append(o.written, identified{e, info.ID})
}

// onCluster means that the ID may be another cluster's too, or a snapshot's.
func (i identified) onCluster() bool { return i.id.Device == 0 }

// key is the same for the same entry. On a cluster, that has only one name.
func (i identified) key() identified {
	key := identified{id: i.id}
	if i.onCluster() {
		key.Name = i.Name
	}
	return key
}

func (o *overlap) check(ctx context.Context) error {
	sources := make(map[identified]identified, len(o.read))
	for _, source := range o.read {
		sources[source.key()] = source
	}
	for _, target := range o.written {
		source, shared := sources[target.key()]
		if shared && target.onCluster() {
			var err error
			if shared, err = sameClock(ctx, source.Endpoint, target.Endpoint); err != nil {
				return err
			}
		}
		if shared {
			return fmt.Errorf("%w, and the target reaches %s; choose a target outside it", ErrIntoItself, source.Name)
		}
	}
	return nil
}

// sameClock tells one cluster from two that gave a name the same inode number:
// on one, the time seen at b lies between those seen at a just before and after.
func sameClock(ctx context.Context, a, b Endpoint) (bool, error) {
	var times [3]int64
	for i, e := range []Endpoint{a, b, a} {
		info, err := e.FS.Stat(ctx, e.Name)
		if err != nil {
			return false, err
		}
		times[i] = info.ModTime.UnixMilli()
	}
	return times[0] <= times[1] && times[1] <= times[2], nil
}

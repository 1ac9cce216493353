package hcattest

import (
	"context"
	"sync/atomic"

	"github.com/howdah-project/howdah/actions/hcat"
)

// Op is the name of a method of [hcat.Metastore].
type Op string

// The calls that a [Hook] sees.
const (
	OpTable          Op = "Table"
	OpPartitionNames Op = "PartitionNames"
	OpPartitions     Op = "Partitions"
	OpAddPartitions  Op = "AddPartitions"
	OpDropPartitions Op = "DropPartitions"
	OpDropTable      Op = "DropTable"
)

// Hook watches calls, and fails one by returning an error. It runs in the caller's
// goroutine and must be safe for concurrent use.
type Hook func(op Op, table hcat.TableName) error

// FailOn returns a hook that gives err for every op.
func FailOn(op Op, err error) Hook {
	return func(called Op, _ hcat.TableName) error {
		if called == op {
			return err
		}
		return nil
	}
}

// Faults is a [hcat.Connector] whose metastores' calls pass through hooks.
type Faults struct {
	inner         hcat.Connector
	before, after atomic.Pointer[Hook]
}

// WithFaults puts hooks around any connector.
func WithFaults(connector hcat.Connector) *Faults { return &Faults{inner: connector} }

// Before sets the hook that runs before each call; its error prevents the call.
// Nil removes it.
func (f *Faults) Before(hook Hook) { f.before.Store(&hook) }

// After sets the hook that runs after each successful call; its error is a lost
// reply: the caller gets it though the call took effect. Nil removes it.
func (f *Faults) After(hook Hook) { f.after.Store(&hook) }

func (f *Faults) Connect(ctx context.Context, authority string) (hcat.Metastore, error) {
	store, err := f.inner.Connect(ctx, authority)
	if err != nil {
		return nil, err
	}
	return hooked{f, store}, nil
}

func (f *Faults) Close() error { return f.inner.Close() }

func around[T any](f *Faults, op Op, table hcat.TableName, call func() (T, error)) (lost T, err error) {
	run := func(hook *Hook) error {
		if hook == nil || *hook == nil {
			return nil
		}
		return (*hook)(op, table)
	}
	if err := run(f.before.Load()); err != nil {
		return lost, err
	}
	result, err := call()
	if err != nil {
		return result, err
	}
	if err := run(f.after.Load()); err != nil {
		return lost, err
	}
	return result, nil
}

type hooked struct {
	faults *Faults
	store  hcat.Metastore
}

func (h hooked) Table(ctx context.Context, name hcat.TableName) (hcat.Table, error) {
	return around(h.faults, OpTable, name, func() (hcat.Table, error) { return h.store.Table(ctx, name) })
}

func (h hooked) PartitionNames(ctx context.Context, table hcat.Table, filter hcat.Spec) ([]string, error) {
	return around(h.faults, OpPartitionNames, table.Name, func() ([]string, error) { return h.store.PartitionNames(ctx, table, filter) })
}

func (h hooked) Partitions(ctx context.Context, table hcat.Table, names []string) ([]hcat.Partition, error) {
	return around(h.faults, OpPartitions, table.Name, func() ([]hcat.Partition, error) { return h.store.Partitions(ctx, table, names) })
}

func (h hooked) AddPartitions(ctx context.Context, table hcat.Table, partitions []hcat.Partition) ([]hcat.Partition, error) {
	return around(h.faults, OpAddPartitions, table.Name, func() ([]hcat.Partition, error) { return h.store.AddPartitions(ctx, table, partitions) })
}

func (h hooked) DropPartitions(ctx context.Context, table hcat.Table, names []string) error {
	_, err := around(h.faults, OpDropPartitions, table.Name, func() (any, error) { return nil, h.store.DropPartitions(ctx, table, names) })
	return err
}

func (h hooked) DropTable(ctx context.Context, name hcat.TableName) error {
	_, err := around(h.faults, OpDropTable, name, func() (any, error) { return nil, h.store.DropTable(ctx, name) })
	return err
}

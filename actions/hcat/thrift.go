package hcat

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/metastore"
)

// Thrift returns the Connector for real Hive Metastores, which it calls as user.
// It keeps its connections until it is closed. conf looks up the properties of
// hive-site.xml, and may be nil.
func Thrift(user string, conf func(key string) (string, bool)) Connector {
	return &thriftConnector{user: user, site: conf, clients: map[string]*metastore.Client{}}
}

type thriftConnector struct {
	user string
	site metastore.Site

	mu sync.Mutex
	// clients is nil once the connector is closed.
	clients map[string]*metastore.Client
}

func (c *thriftConnector) Connect(_ context.Context, authority string) (Metastore, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clients == nil {
		return nil, fmt.Errorf("connect to the metastore: %w", net.ErrClosed)
	}
	if c.clients[authority] == nil {
		client, err := metastore.Open(authority, c.user, c.site)
		if err != nil {
			return nil, err
		}
		c.clients[authority] = client
	}
	return thriftStore{c.clients[authority]}, nil
}

func (c *thriftConnector) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var errs []error
	for _, client := range c.clients {
		errs = append(errs, client.Close())
	}
	c.clients = nil
	return errors.Join(errs...)
}

type thriftStore struct{ client *metastore.Client }

func (s thriftStore) Table(ctx context.Context, name TableName) (Table, error) {
	record, err := s.client.Table(ctx, name.DB, name.Table)
	if err != nil {
		return Table{}, translate(name, err)
	}
	// Hive goes by these parameters, and not by the table's type.
	isSet := func(parameter string) bool { return strings.EqualFold(record.Parameters[parameter], "true") }
	table := Table{Name: name, External: isSet("EXTERNAL") && !isSet("external.table.purge")}
	for _, key := range record.PartitionKeys {
		table.Keys = append(table.Keys, strings.ToLower(key.Name))
	}
	if record.Sd != nil {
		err = table.Location.UnmarshalText([]byte(record.Sd.Location))
	}
	return table, err
}

func (s thriftStore) PartitionNames(ctx context.Context, table Table, filter Spec) ([]string, error) {
	names, err := s.client.PartitionNames(ctx, table.Name.DB, table.Name.Table, filter.values(table.Keys))
	return matching(names, filter), translate(table.Name, err)
}

func (s thriftStore) Partitions(ctx context.Context, table Table, names []string) ([]Partition, error) {
	records, err := s.client.Partitions(ctx, table.Name.DB, table.Name.Table, names)
	if err != nil {
		return nil, translate(table.Name, err)
	}
	return named(table, records, names)
}

func (s thriftStore) AddPartitions(ctx context.Context, table Table, partitions []Partition) ([]Partition, error) {
	definition, err := s.client.Table(ctx, table.Name.DB, table.Name.Table)
	if err != nil {
		return nil, translate(table.Name, err)
	}
	names, wanted := make([]string, len(partitions)), make([]metastore.Partition, len(partitions))
	for i, p := range partitions {
		names[i] = p.Name
		wanted[i] = metastore.Partition{Values: p.Spec().values(table.Keys), Location: p.Location.String()}
	}
	records, err := s.client.AddPartitions(ctx, definition, wanted)
	added, unreadable := named(table, records, names)
	return added, errors.Join(translate(table.Name, err), unreadable)
}

func (s thriftStore) DropPartitions(ctx context.Context, table Table, names []string) error {
	return translate(table.Name, s.client.DropPartitions(ctx, table.Name.DB, table.Name.Table, names))
}

func (s thriftStore) DropTable(ctx context.Context, name TableName) error {
	return translate(name, s.client.DropTable(ctx, name.DB, name.Table))
}

// named pairs records, which carry only values, with the names that they were
// asked for by. A name is never made up, as a drop passes over one that it does
// not know.
func named(table Table, records []metastore.Partition, names []string) ([]Partition, error) {
	asked := make(map[string]string, len(names))
	for _, name := range names {
		asked[table.nameOf(specOf(name).values(table.Keys))] = name
	}
	partitions := make([]Partition, len(records))
	for i, record := range records {
		name, ok := asked[table.nameOf(record.Values)]
		if !ok {
			return nil, fmt.Errorf("the partition %q of %s has a name that disagrees with its values; drop it in Hive", record.Values, table.Name)
		}
		partitions[i].Name = name
		if err := partitions[i].Location.UnmarshalText([]byte(record.Location)); err != nil {
			return nil, fmt.Errorf("the location of the partition %s of %s: %w", name, table.Name, err)
		}
	}
	slices.SortFunc(partitions, byName)
	return partitions, nil
}

// translate gives an error of the client the meaning that [Metastore] promises.
func translate(table TableName, err error) error {
	switch {
	case errors.Is(err, metastore.ErrNotFound):
		return noTable(table)
	case errors.Is(err, metastore.ErrUnavailable):
		return unavailableError{err}
	}
	return err
}

// unavailableError matches [dfs.ErrUnavailable] without taking on its words.
type unavailableError struct{ error }

func (e unavailableError) Unwrap() []error { return []error{e.error, dfs.ErrUnavailable} }

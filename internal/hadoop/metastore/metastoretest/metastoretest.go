// Package metastoretest sets up databases and tables in the test cluster's Hive
// Metastore. Tests that use it carry the build tag "cluster", and fail when the
// metastore is not running.
package metastoretest

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	hive "github.com/beltran/gohive/hive_metastore"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop/metastore"
)

// Authority is where the test cluster's metastore listens.
const Authority = "localhost:9083"

// Database is a database that lasts as long as a test.
type Database struct {
	Name   string
	Client *metastore.Client
}

// NewDatabase creates a database, as user, with its folder at location.
func NewDatabase(t testing.TB, user, location string) Database {
	t.Helper()
	client, err := metastore.Open(Authority, user, nil)
	require.NoError(t, err)
	db := Database{"test_" + strings.ToLower(rand.Text()), client}
	require.NoError(t, client.Call(t.Context(), func(ctx context.Context, s *metastore.Service) error {
		return s.CreateDatabase(ctx, &hive.Database{Name: db.Name, LocationUri: location})
	}), "start the test cluster's metastore with testdata/cluster/cluster")
	t.Cleanup(func() {
		require.NoError(t, client.Call(context.WithoutCancel(t.Context()), func(ctx context.Context, s *metastore.Service) error {
			return s.DropDatabase(ctx, db.Name, false, true)
		}))
		require.NoError(t, client.Close())
	})
	return db
}

// CreateTable creates a table of text with one column and the given partition keys.
// With the parameter EXTERNAL=TRUE it is external, and otherwise managed.
func (db Database) CreateTable(ctx context.Context, name, location string, keys []string, parameters map[string]string) error {
	table := hive.NewTable()
	table.DbName, table.TableName, table.TableType, table.Parameters = db.Name, name, "MANAGED_TABLE", parameters
	if parameters["EXTERNAL"] == "TRUE" {
		table.TableType = "EXTERNAL_TABLE"
	}
	for _, key := range keys {
		table.PartitionKeys = append(table.PartitionKeys, &hive.FieldSchema{Name: key, Type: "string"})
	}
	table.Sd = &hive.StorageDescriptor{
		Cols:         []*hive.FieldSchema{{Name: "line", Type: "string"}},
		Location:     location,
		InputFormat:  "org.apache.hadoop.mapred.TextInputFormat",
		OutputFormat: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
		SerdeInfo:    &hive.SerDeInfo{SerializationLib: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
	}
	return db.Client.Call(ctx, func(ctx context.Context, s *metastore.Service) error { return s.CreateTable(ctx, table) })
}

package metastore

import (
	"context"
	"errors"
	"regexp"
	"slices"

	hive "github.com/beltran/gohive/hive_metastore"
)

// batchSize bounds the partitions in one request or answer.
const batchSize = 500

// everything is the limit that asks for a whole list.
const everything = -1

func init() {
	// The generated code leaves out a field that equals its default, and Hive reads
	// a missing ifExists as false. With these defaults both flags are sent as meant.
	hive.DropPartitionsRequest_IfExists_DEFAULT = false
	hive.AddPartitionsRequest_NeedResult__DEFAULT = false
}

// Table returns a table's definition, or [ErrNotFound].
func (c *Client) Table(ctx context.Context, db, table string) (found *hive.Table, err error) {
	request := hive.NewGetTableRequest()
	request.DbName, request.TblName = db, table
	err = c.Call(ctx, func(ctx context.Context, s *Service) error {
		result, err := s.GetTableReq(ctx, request)
		if err == nil {
			found = result.Table
		}
		return err
	})
	return found, err
}

// literal matches a value in which the metastore's patterns can only find too much.
var literal = regexp.MustCompile(`^[\w.-]*$`)

// PartitionNames lists partitions. The hint has a value, or "" for any, for each
// of the table's keys. It only shortens the list: every partition that matches is
// in it, and others may be, so the caller must compare.
func (c *Client) PartitionNames(ctx context.Context, db, table string, hint []string) (names []string, err error) {
	pattern, narrows := make([]string, len(hint)), false
	for i, value := range hint {
		if value != "" && literal.MatchString(value) {
			pattern[i], narrows = value, true
		}
	}
	err = c.Call(ctx, func(ctx context.Context, s *Service) (err error) {
		if narrows {
			names, err = s.GetPartitionNamesPs(ctx, db, table, pattern, everything)
		} else {
			names, err = s.GetPartitionNames(ctx, db, table, everything)
		}
		return err
	})
	return names, err
}

// Partition is what a caller needs of Hive's far larger record.
type Partition struct {
	// Values are in the order of the table's keys.
	Values []string
	// Location is empty for a view's partition.
	Location string
}

func summarise(records []*hive.Partition) []Partition {
	partitions := make([]Partition, len(records))
	for i, record := range records {
		partitions[i].Values = record.Values
		if record.Sd != nil {
			partitions[i].Location = record.Sd.Location
		}
	}
	return partitions
}

// inBatches makes one call for each batch of items, and gathers the partitions
// that the calls return, up to the first that fails.
func inBatches[T any](ctx context.Context, c *Client, items []T, call func(context.Context, *Service, []T) ([]*hive.Partition, error)) ([]Partition, error) {
	var all []Partition
	for batch := range slices.Chunk(items, batchSize) {
		err := c.Call(ctx, func(ctx context.Context, s *Service) error {
			records, err := call(ctx, s, batch)
			all = append(all, summarise(records)...)
			return err
		})
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// Partitions returns those of the named partitions that exist, in any order.
func (c *Client) Partitions(ctx context.Context, db, table string, names []string) ([]Partition, error) {
	return inBatches(ctx, c, names, func(ctx context.Context, s *Service, batch []string) ([]*hive.Partition, error) {
		return s.GetPartitionsByNames(ctx, db, table, batch)
	})
}

// AddPartitions adds those of partitions, all distinct, that the table lacks, and
// returns them, even with an error. They are stored in the table's format. One
// with no location gets its own folder below the table's.
func (c *Client) AddPartitions(ctx context.Context, table *hive.Table, partitions []Partition) ([]Partition, error) {
	return inBatches(ctx, c, partitions, func(ctx context.Context, s *Service, batch []Partition) ([]*hive.Partition, error) {
		request := hive.NewAddPartitionsRequest()
		request.DbName, request.TblName, request.IfNotExists = table.DbName, table.TableName, true
		for _, p := range batch {
			record := hive.NewPartition()
			record.DbName, record.TableName, record.Values = table.DbName, table.TableName, p.Values
			if table.Sd != nil {
				record.Sd = new(*table.Sd)
				record.Sd.Location = p.Location
			}
			request.Parts = append(request.Parts, record)
		}
		result, err := s.AddPartitionsReq(ctx, request)
		if err != nil {
			return nil, err
		}
		return result.Partitions, nil
	})
}

// DropPartitions drops those of the named partitions that exist, and keeps their data.
func (c *Client) DropPartitions(ctx context.Context, db, table string, names []string) error {
	_, err := inBatches(ctx, c, names, func(ctx context.Context, s *Service, batch []string) ([]*hive.Partition, error) {
		_, err := s.DropPartitionsReq(ctx, &hive.DropPartitionsRequest{
			DbName: db, TblName: table, Parts: &hive.RequestPartsSpec{Names: batch},
			IfExists: true, DeleteData: new(false), NeedResult_: false,
		})
		return nil, err
	})
	return err
}

// DropTable drops a table, if it exists, and keeps its data.
func (c *Client) DropTable(ctx context.Context, db, table string) error {
	err := c.Call(ctx, func(ctx context.Context, s *Service) error { return s.DropTable(ctx, db, table, false) })
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

package doctor

import (
	"context"
	"errors"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/metastore"
)

func checkMetastore(ctx context.Context, o Options, site hadoop.Conf) Report {
	const check = "metastore"
	uris := site.First("metastore.thrift.uris", "hive.metastore.thrift.uris", "metastore.uris", "hive.metastore.uris")
	if uris == "" {
		return Report{named(check, found(Skipped, "hive.metastore.uris is not set"))}
	}
	client, err := metastore.Open("", o.User, site.Lookup)
	if err == nil {
		defer client.Close()
		_, err = client.Table(ctx, "default", "howdah_doctor")
	}
	if err != nil && !errors.Is(err, metastore.ErrNotFound) {
		return Report{named(check, failure(err))}
	}
	return Report{named(check, found(OK, "%s answers", uris))}
}

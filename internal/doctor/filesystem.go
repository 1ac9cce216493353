package doctor

import (
	"context"
	"errors"
	"io/fs"
	"maps"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop"
)

func checkFileSystem(ctx context.Context, o Options, site hadoop.Conf) Report {
	const check = "NameNode"
	mounts, err := dfs.NewMounts(dfs.Options{ConfDir: o.ConfDir, User: o.User})
	if err != nil {
		return Report{named(check, failure(err))}
	}
	defer mounts.Close()
	root, ok := mounts.DefaultFS()
	switch local := !ok || root.IsLocal(); {
	case local && o.onCluster():
		return Report{named(check, found(Failed, "the %s runner needs a file system that the nodes share", o.Runner).fix("set fs.defaultFS in core-site.xml"))}
	case local:
		return Report{named(check, found(Skipped, "fs.defaultFS names no cluster"))}
	}
	var report Report
	if root.Scheme == "hdfs" {
		if report = nameNode(ctx, o, site, root); report.Count(Failed) > 0 {
			return report
		}
	}
	fsys, home, err := resolveHome(mounts, root, site, o.User)
	if err != nil {
		return append(report, named("home directory", failure(err)))
	}
	return append(report, named("home directory", homeDirectory(ctx, fsys, home, o.User).matters(o.onCluster())), named("trash", trash(ctx, fsys, home)))
}

// nameNode asks each NameNode once, where a job would wait for one.
func nameNode(ctx context.Context, o Options, site hadoop.Conf, root dfs.Path) Report {
	properties := maps.Collect(site.All())
	properties["ipc.client.connect.max.retries"], properties["dfs.client.failover.max.attempts"] = "0", "0"
	properties["ipc.client.connect.timeout"] = "3000"
	safeMode, err := askSafeMode(ctx, hadoop.NewConf(properties), root.Authority, o.User)
	if err != nil {
		return Report{named("NameNode", failure(err))}
	}
	mode := found(OK, "off")
	if safeMode {
		mode = found(Failed, "HDFS is read-only").fix("wait for the NameNode to finish starting; hdfs dfsadmin -report shows what it lacks")
	}
	return Report{named("NameNode", found(OK, "%s answers", root)), named("safe mode", mode)}
}

func askSafeMode(ctx context.Context, conf hadoop.Conf, authority, user string) (bool, error) {
	site, err := hadoop.NewSite(conf)
	if err != nil {
		return false, err
	}
	client, err := hadoop.NewNameNode(site, authority, user)
	if err != nil {
		return false, err
	}
	defer client.Close()
	return client.SafeMode(ctx)
}

// resolveHome goes by the home's path, since the root of a viewfs is on no file system.
func resolveHome(mounts *dfs.Mounts, root dfs.Path, conf hadoop.Conf, user string) (dfs.FS, string, error) {
	site, err := hadoop.NewSite(conf)
	if err != nil {
		return nil, "", err
	}
	return mounts.Resolve(root.Join(site.HomePrefix, user))
}

func homeDirectory(ctx context.Context, fsys dfs.FS, home, user string) Finding {
	_, err := fsys.Stat(ctx, home)
	if err == nil {
		err = probe(ctx, fsys, home)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return found(Failed, "%s does not exist", home).fix("as the HDFS superuser, run: hdfs dfs -mkdir -p %[1]s && hdfs dfs -chown %[2]s %[1]s", home, user)
	case errors.Is(err, fs.ErrPermission):
		return found(Failed, "%s may not write to %s", user, home).fix("as the HDFS superuser, run: hdfs dfs -chown %[2]s %[1]s && hdfs dfs -chmod u+rwx %[1]s", home, user)
	case err != nil:
		return failure(err)
	}
	return found(OK, "%s can write to %s", user, home)
}

func trash(ctx context.Context, fsys dfs.FS, home string) Finding {
	switch root, err := fsys.TrashRoot(ctx, home); {
	case err != nil:
		return failure(err)
	case root == "":
		return found(Warning, "it is off, so what a prepare block deletes cannot be restored").fix("set fs.trash.interval, in minutes, in core-site.xml")
	default:
		return found(OK, "deleted data goes to %s", root)
	}
}

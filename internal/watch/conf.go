package watch

import (
	"encoding/xml"
	"path"
	"strings"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/monitor"
)

// compact returns a look-up in conf, masked. Nearly all of a job's thousand properties
// are the site's, so it keeps only where they differ from those of the first job seen.
func (w *watcher) compact(conf map[string]string, secrets secret.Set) func(string) string {
	w.baseConf.CompareAndSwap(nil, &conf)
	base, own := *w.baseConf.Load(), map[string]string{}
	for _, keys := range []map[string]string{conf, base} {
		for key := range keys {
			if conf[key] != base[key] {
				own[key] = conf[key]
			}
		}
	}
	return func(key string) string {
		value, differs := own[key]
		if !differs {
			value = base[key]
		}
		if value == "" {
			return ""
		}
		return secrets.HideValue(key, value)
	}
}

// The properties that name a job's data.
var (
	pathKeys = []struct{ key, how string }{
		{"mapreduce.input.fileinputformat.inputdir", "input"}, {"mapred.input.dir", "input"}, {multipleInputs, "input"},
		{"mapreduce.job.cache.files", "input"}, {"pig.input.dirs", "input"},
		{"mapreduce.output.fileoutputformat.outputdir", "output"}, {"mapred.output.dir", "output"},
		{"pig.map.output.dirs", "output"}, {"pig.reduce.output.dirs", "output"}, {"distcp.target.final.path", "output"},
	}
	tableKeys = []struct{ key, how string }{
		{"hbase.mapreduce.inputtable", "input"}, {"mapreduce.jdbc.input.table.name", "input"},
		{"hbase.mapred.outputtable", "output"}, {"mapreduce.jdbc.output.table.name", "output"},
	}
)

// multipleInputs has a semicolon and a class after each path.
const multipleInputs = "mapreduce.input.multipleinputs.dir.formats"

// touchesOf returns the inputs and outputs of a job, and the prepare block of one that is Oozie's launcher.
func touchesOf(conf map[string]string, app yarn.Application) (touches []monitor.Touch) {
	add := func(how, written string) {
		if table := hcat.TableIn(written); table != "" {
			touches = append(touches, monitor.Touch{How: how, Table: table})
		} else if p, err := dfs.ParsePath(written); err == nil {
			if !p.IsAbs() {
				written = path.Join("/user", app.User, p.Name)
			}
			touches = append(touches, monitor.Touch{How: how, Path: written, Shallow: monitor.Shallow(how)})
		}
	}
	for _, known := range pathKeys {
		for _, written := range splitPaths(conf[known.key]) {
			if known.key == multipleInputs {
				written, _, _ = strings.Cut(written, ";")
			}
			written, _, _ = strings.Cut(written, "#") // The name of a cached file's link.
			add(known.how, written)
		}
	}
	for _, known := range tableKeys {
		if table := strings.Replace(conf[known.key], ":", ".", 1); strings.Contains(table, ".") {
			touches = append(touches, monitor.Touch{How: known.how, Table: table})
		} else if table != "" {
			touches = append(touches, monitor.Touch{How: known.how, Table: "default." + table})
		}
	}
	var block struct {
		Ops []struct {
			XMLName xml.Name
			Path    string `xml:"path,attr"`
		} `xml:",any"`
	}
	_ = xml.Unmarshal([]byte(conf["oozie.action.prepare.xml"]), &block) // Most jobs have none.
	for _, op := range block.Ops {
		add(op.XMLName.Local, op.Path)
	}
	return touches
}

// splitPaths splits at the commas that are neither escaped nor in a glob's braces, and unescapes the others.
func splitPaths(list string) (paths []string) {
	var current []byte
	for i, depth := 0, 0; i < len(list); i++ {
		switch list[i] {
		case '\\':
			i = min(i+1, len(list)-1)
		case '{':
			depth++
		case '}':
			depth--
		case ',':
			if depth <= 0 {
				paths, current = append(paths, strings.TrimSpace(string(current))), current[:0]
				continue
			}
		}
		current = append(current, list[i])
	}
	return append(paths, strings.TrimSpace(string(current)))
}

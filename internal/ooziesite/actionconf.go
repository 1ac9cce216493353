package ooziesite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/howdah-project/howdah/workflows"
)

// readActionDefaults follows HadoopAccessorService. A type's defaults are the XML
// and properties files in the folder TYPE, in order of name, and then TYPE.xml. The
// type "default" lies under all.
func (r *reader) readActionDefaults(confDir string) {
	named := r.actionConfFolder()
	folder := cmp.Or(named, "action-conf")
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(confDir, folder)
	}
	entries, err := os.ReadDir(folder) // By name, so TYPE comes before TYPE.xml.
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return
	} else if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("read Oozie's action defaults: %w; copy that folder here, or correct %s", err, actionConfKey))
		return
	}
	for _, entry := range entries {
		files, err := defaultsFiles(filepath.Join(folder, entry.Name()))
		r.err = cmp.Or(r.err, err)
		for _, file := range files {
			r.layer(strings.TrimSuffix(entry.Name(), ".xml"), file)
		}
	}
}

// actionConfFolder picks, from a list of AUTHORITY=FOLDER, that of the default
// resource manager, or else that of "*". It is empty if the list has neither.
func (r *reader) actionConfFolder() string {
	folders := map[string]string{}
	for item := range strings.SplitSeq(r.take(actionConfKey), ",") {
		if authority, folder, _ := strings.Cut(item, "="); folder != "" {
			folders[strings.ToLower(strings.TrimSpace(authority))] = strings.TrimSpace(folder)
		} else if strings.TrimSpace(item) != "" {
			r.refuse(actionConfKey, "is malformed; write AUTHORITY=FOLDER, such as *=action-conf, with commas between several")
		}
	}
	folder := cmp.Or(folders[strings.ToLower(r.Site.ResourceManager)], folders["*"])
	if len(folders) > 1 || len(folders) == 1 && folder == "" {
		r.Notes = append(r.Notes, actionConfKey+": every action gets the defaults of the default resource manager, or else those of *; the folders of other resource managers are ignored")
	}
	return folder
}

// defaultsFiles returns the files that an entry of the folder stands for. It follows links.
func defaultsFiles(entry string) ([]string, error) {
	if filepath.Ext(entry) == ".xml" {
		return []string{entry}, nil
	}
	if info, err := os.Stat(entry); err != nil || !info.IsDir() {
		return nil, nil //nolint:nilerr // Oozie passes over whatever else lies there.
	}
	entries, err := os.ReadDir(entry)
	var files []string
	for _, e := range entries {
		if extension := filepath.Ext(e.Name()); !e.IsDir() && (extension == ".xml" || extension == ".properties") {
			files = append(files, filepath.Join(entry, e.Name()))
		}
	}
	return files, err
}

// layer lays a file over a type's defaults so far. An empty value sets nothing.
func (r *reader) layer(typeName, file string) {
	actionType := workflows.ActionType(typeName)
	if typeName == "default" {
		actionType = workflows.AnyType
	}
	properties, err := readProperties(file, workflows.ReadProperties)
	r.err = cmp.Or(r.err, err)
	for name, property := range properties {
		if property.Value != "" {
			r.defaultsOf(actionType)[name] = property
		}
	}
}

func (r *reader) defaultsOf(actionType workflows.ActionType) workflows.Properties {
	if r.Site.Configuration == nil {
		r.Site.Configuration = map[workflows.ActionType]workflows.Properties{}
	}
	if r.Site.Configuration[actionType] == nil {
		r.Site.Configuration[actionType] = workflows.Properties{}
	}
	return r.Site.Configuration[actionType]
}

package hadoop

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/internal/xmlfile"
)

// siteFiles are read in this order; a later one wins, except over a final property.
var siteFiles = []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml", "mapred-site.xml", "hive-site.xml"}

// LoadConf reads the site files that dir holds, with the local files that they
// include. An empty dir gives an empty Conf. A mistake in a file is an [*xmlfile.Error].
func LoadConf(dir string) (Conf, error) {
	if dir == "" {
		return Conf{}, nil
	}
	if _, err := os.ReadDir(dir); err != nil {
		return Conf{}, fmt.Errorf("cannot read Hadoop's site files: %w; check HADOOP_CONF_DIR", err)
	}
	loader := siteLoader{raw: map[string]string{}, final: map[string]bool{}}
	for _, name := range siteFiles {
		file := filepath.Join(dir, name)
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = loader.file(file, data)
		}
		if err != nil {
			return Conf{}, err
		}
	}
	return NewConf(loader.raw), nil
}

type siteLoader struct {
	raw   map[string]string
	final map[string]bool
	open  []string // the files being read, outermost first
}

func (l *siteLoader) file(file string, data []byte) error {
	doc, err := xmlfile.Parse(file, data)
	if err != nil {
		return err
	}
	if len(l.open) == 0 && doc.Root.Tag != "configuration" {
		return mistake(doc, doc.Root, "the root element is <%s>; it must be <configuration>", doc.Root.Tag)
	}
	l.open = append(l.open, file)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	return l.element(doc, doc.Root)
}

func (l *siteLoader) element(doc *xmlfile.Document, e *etree.Element) error {
	switch e.Tag {
	case "property":
		l.property(e)
	case "include":
		return l.include(doc, e)
	case "configuration", "fallback":
		for _, child := range e.ChildElements() {
			if err := l.element(doc, child); err != nil {
				return err
			}
		}
	}
	return nil
}

// property takes an empty value as Hadoop does: it sets nothing, but can be final.
func (l *siteLoader) property(e *etree.Element) {
	field := func(name string) string {
		if child := e.SelectElement(name); child != nil {
			return child.Text()
		}
		return e.SelectAttrValue(name, "")
	}
	name := strings.TrimSpace(field("name"))
	if name == "" || l.final[name] {
		return
	}
	if value := field("value"); value != "" {
		l.raw[name] = value
	}
	l.final[name] = field("final") == "true"
}

func (l *siteLoader) include(doc *xmlfile.Document, e *etree.Element) error {
	file := e.SelectAttrValue("href", "")
	if href, err := url.Parse(file); err == nil && href.Scheme == "file" {
		file = href.Path
	} else if err == nil && href.Scheme != "" {
		return mistake(doc, e, "only local files can be included, not %s: URLs; copy the file here", href.Scheme)
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(filepath.Dir(doc.File), file)
	}
	if slices.Contains(l.open, file) {
		return mistake(doc, e, "%s includes itself", file)
	}
	data, err := os.ReadFile(file)
	if err == nil {
		return l.file(file, data)
	}
	if fallback := e.SelectElement("fallback"); fallback != nil {
		return l.element(doc, fallback)
	}
	return mistake(doc, e, "cannot include a file: %w", err)
}

func mistake(doc *xmlfile.Document, e *etree.Element, format string, args ...any) error {
	return &xmlfile.Error{File: doc.File, Line: doc.Line(e), Err: fmt.Errorf(format, args...)}
}

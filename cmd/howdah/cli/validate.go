package cli

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/xmlfile"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

// verdict is what validate found in one file.
type verdict struct {
	File     string             `json:"file"`
	Kind     workflows.Kind     `json:"kind"`
	Valid    bool               `json:"valid"`
	Problems workflows.Problems `json:"problems"`

	// otherwise is the kind of a file that neither its content nor its name gives one.
	otherwise workflows.Kind
}

func (c *cli) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate PATH...",
		Short: "Check workflows, coordinators and bundles, with no cluster and no properties",
		Long:  "Check workflows, coordinators and bundles, with no cluster and no properties.\n\nA folder is searched for every .xml file that holds one.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			verdicts, err := findXML(args)
			if err != nil {
				return err
			}
			var pool errgroup.Group
			pool.SetLimit(runtime.GOMAXPROCS(0))
			for _, v := range verdicts {
				pool.Go(func() error { return c.validate(v) })
			}
			if err := pool.Wait(); err != nil {
				return err
			}
			return c.reportVerdicts(verdicts)
		},
	}
}

func findXML(paths []string) (verdicts []*verdict, err error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			verdicts = append(verdicts, &verdict{File: path, otherwise: workflows.KindWorkflow})
			continue
		}
		if err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && filepath.Ext(name) == ".xml" {
				verdicts = append(verdicts, &verdict{File: filepath.Join(path, name), otherwise: workflows.KindOther})
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

// readDefinition reads no more of a file than it takes to see that it is too large.
func readDefinition(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, xmlfile.MaxSize+1))
}

func (c *cli) validate(v *verdict) error {
	data, err := readDefinition(v.File)
	if err != nil {
		return err
	}
	if v.Kind = workflows.KindOf(data); v.Kind == workflows.KindOther {
		v.Kind = cmp.Or(kindByName(v.File), v.otherwise)
	}
	v.Problems = workflows.Problems{}
	switch v.Kind {
	case workflows.KindWorkflow:
		v.Problems = append(v.Problems, workflows.Validate(v.File, data, c.catalog.ParseOptions()...)...)
	case workflows.KindCoordinator:
		v.Problems = append(v.Problems, coord.Validate(v.File, data)...)
	case workflows.KindBundle:
		v.Problems = append(v.Problems, coord.ValidateBundle(v.File, data)...)
	case workflows.KindOther:
	}
	v.Valid = v.Problems.Err() == nil
	return nil
}

// kindByName returns the kind whose usual name a file has, or "".
func kindByName(name string) workflows.Kind {
	for _, kind := range workflows.Kinds() {
		if filepath.Base(name) == kind.File() {
			return kind
		}
	}
	return ""
}

func (c *cli) reportVerdicts(verdicts []*verdict) error {
	verdicts = slices.DeleteFunc(verdicts, func(v *verdict) bool { return v.Kind == workflows.KindOther })
	if len(verdicts) == 0 {
		return errors.New("found no workflow, coordinator or bundle to check")
	}
	invalid, checked := 0, map[workflows.Kind]int64{}
	for _, v := range verdicts {
		if checked[v.Kind]++; !v.Valid {
			invalid++
		}
	}
	var totals []string
	for _, kind := range workflows.Kinds() {
		if checked[kind] > 0 {
			totals = append(totals, count(checked[kind], string(kind)))
		}
	}
	return failedIf(invalid > 0, c.result(verdicts, func(out *printer) {
		for _, v := range verdicts {
			for _, problem := range v.Problems {
				out.line(0, "%s", problem)
			}
		}
		if total := join(", ", totals...); invalid == 0 {
			out.line(0, "%s checked, no errors", total)
		} else {
			out.line(0, "%s checked, %d with errors", total, invalid)
		}
	}))
}

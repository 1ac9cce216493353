package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/xmlfile"
	"github.com/howdah-project/howdah/workflows"
)

// verdict is what validate found in one file.
type verdict struct {
	File     string             `json:"file"`
	Kind     workflows.Kind     `json:"kind"`
	Valid    bool               `json:"valid"`
	Problems workflows.Problems `json:"problems"`

	// named says that the file was given by name, rather than found in a folder.
	named bool
}

func (c *cli) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate PATH...",
		Short: "Check workflow definitions, with no cluster and no properties",
		Long:  "Check workflow definitions, with no cluster and no properties.\n\nA folder is searched for every .xml file that holds a workflow.",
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
			verdicts = append(verdicts, &verdict{File: path, named: true})
			continue
		}
		if err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && filepath.Ext(name) == ".xml" {
				verdicts = append(verdicts, &verdict{File: filepath.Join(path, name), named: entry.Name() == app.DefinitionFile})
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

func (c *cli) validate(v *verdict) error {
	file, err := os.Open(v.File)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, xmlfile.MaxSize+1))
	if err != nil {
		return err
	}
	switch v.Kind = workflows.KindOf(data); {
	case v.Kind == workflows.KindOther && v.named:
		v.Kind = workflows.KindWorkflow
	case v.Kind != workflows.KindWorkflow && v.named:
		return fmt.Errorf("%s is a %s, and Howdah checks and runs only workflows", v.File, v.Kind)
	case v.Kind != workflows.KindWorkflow:
		return nil
	}
	v.Problems = append(workflows.Problems{}, workflows.Validate(v.File, data, c.catalog.ParseOptions()...)...)
	v.Valid = v.Problems.Err() == nil
	return nil
}

func (c *cli) reportVerdicts(verdicts []*verdict) error {
	var unchecked, invalid int64
	verdicts = slices.DeleteFunc(verdicts, func(v *verdict) bool {
		switch {
		case v.Kind == workflows.KindCoordinator || v.Kind == workflows.KindBundle:
			unchecked++
		case v.Kind == workflows.KindWorkflow && !v.Valid:
			invalid++
		}
		return v.Kind != workflows.KindWorkflow
	})
	if unchecked > 0 {
		c.say("Not checked: %s of coordinators and bundles, which Howdah does not run.", count(unchecked, "file"))
	}
	if len(verdicts) == 0 {
		return errors.New("found no workflow to check")
	}
	return failedIf(invalid > 0, c.result(verdicts, func(out *printer) {
		for _, v := range verdicts {
			for _, problem := range v.Problems {
				out.line(0, "%s", problem)
			}
		}
		if total := count(int64(len(verdicts)), "workflow"); invalid == 0 {
			out.line(0, "%s checked, no errors", total)
		} else {
			out.line(0, "%s checked, %d with errors", total, invalid)
		}
	}))
}

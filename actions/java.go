package actions

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/howdah-project/howdah/workflows"
)

func describeJava(action *workflows.Resolved, p *Program) error {
	java := action.Body.(*workflows.Java)
	if java.MainClass == "" || strings.HasPrefix(java.MainClass, "-") {
		return errors.New("<main-class> does not name a class")
	}
	if java.CaptureOutput {
		p.Capture = CaptureFile
	}
	return p.runClass(java.MainClass, cmp.Or(java.JavaOpts, strings.Join(java.JavaOpt, " ")), java.Arguments)
}

// runClass makes the program a JVM. options are the action's own, not yet split.
func (p *Program) runClass(mainClass, options string, args []string) error {
	if class := p.Conf["oozie.launcher.action.main.class"]; class != "" {
		return Errorf(workflows.CodeActionType, "Howdah cannot run oozie.launcher.action.main.class, a plug-in for Oozie's own launcher; "+
			"remove it, and name %s in the <main-class> of a <java> action", class)
	}
	split, err := jvmOptions(p.Conf, options)
	p.JVM, p.Args = &JVM{MainClass: mainClass, Options: split}, args
	return err
}

// jvmOptions splits the options as the shell would to which Oozie hands them. The
// action's own displace the launcher's.
func jvmOptions(conf map[string]string, own string) ([]string, error) {
	written := cmp.Or(own, conf["oozie.launcher.javaopts"], conf["oozie.launcher.mapreduce.map.java.opts"], conf["oozie.launcher.mapred.child.java.opts"])
	options, err := shellquote.Split(written)
	if err != nil {
		return nil, fmt.Errorf("the Java options cannot be split: %w", err)
	}
	return options, nil
}

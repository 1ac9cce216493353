package launcher

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/actions"
)

// findClassPath puts together a JVM's class path: the shipped jars, those of the
// tool's installation if the tool is not among them, and Hadoop's.
func (a *attempt) findClassPath(hadoopClassPath func() (string, error)) error {
	s, tool := a.stage, a.spec.Main.Tool()
	env := a.environment("")
	if _, err := a.find(javaOf(env), env["PATH"]); err != nil {
		return err
	}
	confDir := a.confDir()
	if tool == nil {
		hadoop, err := hadoopClassPath()
		s.classPath = slices.Concat(s.jars, []string{env["CLASSPATH"], confDir, hadoop})
		return err
	}
	jars := s.jars
	shipped := slices.ContainsFunc(jars, tool.IsIn)
	if !shipped {
		var installed []string
		s.Installation, installed = findInstallation(tool, env)
		jars = slices.Concat(jars, installed)
	}
	var hadoop string
	if !slices.ContainsFunc(jars, func(jar string) bool { matched, _ := path.Match(tool.OwnHadoop, path.Base(jar)); return matched }) {
		var err error
		if hadoop, err = hadoopClassPath(); err != nil {
			return err
		}
	}
	if !shipped && s.Installation.Jar == "" {
		if s.Installation.Jar = findJar(tool, filepath.SplitList(hadoop+":"+env["CLASSPATH"])); s.Installation.Jar == "" && !a.shipsMainClass() {
			return missingTool(tool, a.spec.Main.ShareLib)
		}
	}
	libraries := slices.Concat(jars, []string{env["CLASSPATH"], hadoop})
	if tool.AfterHadoop {
		libraries = slices.Concat([]string{env["CLASSPATH"], hadoop}, jars)
	}
	s.classPath = append([]string{confDir, s.Installation.ConfDir}, libraries...)
	return nil
}

func javaOf(env environment) string {
	if home := env["JAVA_HOME"]; home != "" {
		return filepath.Join(home, "bin", "java")
	}
	return "java"
}

// findInstallation returns the tool on this machine and its jars, or zeros.
func findInstallation(tool *actions.Tool, env environment) (actions.Installation, []string) {
	homes := []string{env[tool.Home]}
	for _, folder := range filepath.SplitList(env["PATH"]) {
		if command, err := filepath.EvalSymlinks(filepath.Join(folder, tool.Command)); err == nil && filepath.IsAbs(folder) {
			homes = append(homes, filepath.Dir(filepath.Dir(command)))
		}
	}
	for _, home := range homes {
		var jars []string
		for _, folder := range tool.Folders {
			if home != "" {
				jars = append(jars, jarsIn(filepath.Join(home, folder))...)
			}
		}
		switch i := slices.IndexFunc(jars, tool.IsIn); {
		case i >= 0 && tool.OneJar:
			return actions.Installation{Jar: jars[i]}, jars[i : i+1]
		case i >= 0:
			return actions.Installation{Home: home, ConfDir: cmp.Or(env[tool.ConfDir], filepath.Join(home, "conf")), Jar: jars[i]}, jars
		}
	}
	return actions.Installation{}, nil
}

// jarsIn lists nothing for a folder that cannot be read, as Java does.
func jarsIn(folder string) (jars []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if isJar(entry.Name()) {
			jars = append(jars, filepath.Join(folder, entry.Name()))
		}
	}
	return jars
}

// findJar looks for the tool on a class path.
func findJar(tool *actions.Tool, classPath []string) string {
	for _, entry := range classPath {
		jars := []string{entry}
		if folder, ok := strings.CutSuffix(entry, "/*"); ok {
			jars = jarsIn(folder)
		}
		if i := slices.IndexFunc(jars, tool.IsIn); i >= 0 {
			return jars[i]
		}
	}
	return ""
}

// shipsMainClass finds a tool that is packed into a jar of another name.
func (a *attempt) shipsMainClass() bool {
	class := strings.ReplaceAll(a.spec.Main.JVM.MainClass, ".", "/") + ".class"
	return slices.ContainsFunc(a.stage.jars, func(name string) bool {
		jar, err := zip.OpenReader(filepath.Join(a.workDir, name))
		if err != nil {
			return false
		}
		defer jar.Close()
		_, err = fs.Stat(jar, class)
		return err == nil
	})
}

func missingTool(tool *actions.Tool, shared *actions.ShareLib) error {
	advice := fmt.Sprintf("set %s to its installation on the launcher's machine", tool.Home)
	switch {
	case shared != nil:
		advice += fmt.Sprintf(", or the setting sharelib to one that has it (%s has none in %s)", shared.Root, strings.Join(shared.Names, ", "))
	case tool.ShareLib != "":
		advice += ", or oozie.use.system.libpath=true to take it from the sharelib"
	}
	return fmt.Errorf("cannot find %s (%s); %s", tool.Name, tool.Jars[0], advice)
}

// hadoopClassPath asks the machine's Hadoop for its jars, once. Without one, a container
// takes those that the site files name, and a local launcher HADOOP_CLASSPATH.
func (l *Launcher) hadoopClassPath(ctx context.Context) (string, error) {
	if l.hadoopJars != "" {
		return l.hadoopJars, nil
	}
	hadoop := "hadoop"
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		hadoop = filepath.Join(home, "bin", "hadoop")
	}
	if _, err := exec.LookPath(hadoop); err != nil {
		entries := os.Getenv("HADOOP_CLASSPATH")
		if l.Container.ID != "" {
			entries += "," + os.ExpandEnv(l.Cluster.Conf["yarn.application.classpath"]+","+l.Cluster.Conf["mapreduce.application.classpath"])
		}
		return strings.Join(strings.Fields(strings.ReplaceAll(entries, ",", " ")), ":"), nil // A Java action may need no Hadoop.
	}
	out, err := exec.CommandContext(ctx, hadoop, "classpath").Output()
	if err != nil {
		return "", fmt.Errorf("%s classpath: %w; repair that installation, or set HADOOP_HOME to another", hadoop, err)
	}
	l.hadoopJars = string(bytes.TrimSpace(out))
	return l.hadoopJars, nil
}

package tasklogs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Excerpt is the lines of a log or a report that explain a failure.
type Excerpt struct {
	// Source is the attempt, and the log's name or "diagnostics".
	Source string
	Text   string
}

const (
	excerptLines = 8
	excerptWidth = 300
)

var (
	stackFrame = regexp.MustCompile(`^\s+(at \S+\(|\.\.\. \d+ (more|common))`)
	// routine is what Hadoop and its libraries write whether or not anything is wrong.
	routine = regexp.MustCompile(`^(log4j:|SLF4J:|INFO: |WARNING: |\w{3} \d+, \d{4} [\d:]+ [AP]M )|^.{0,40}\b(INFO|DEBUG|TRACE)\b`)
	trouble = regexp.MustCompile(`\b(ERROR|FATAL)\b|Exception|Error\b|Caused by`)
)

// withoutFrames returns a text's lines, less those that are blank or part of a Java stack.
func withoutFrames(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || stackFrame.MatchString(line)
	})
}

func taskOf(attempt Attempt) string {
	return attempt.ID[:max(0, strings.LastIndexByte(attempt.ID, '_'))]
}

// explain reads the kept logs of the first attempt that is known to have failed.
func (a *Application) explain(attempts []Attempt) (excerpts []Excerpt) {
	at := slices.IndexFunc(attempts, func(attempt Attempt) bool { return attempt.Status == Failed })
	if at < 0 {
		return nil
	}
	culprit := attempts[at]
	add := func(name string, lines []string) {
		for i, line := range lines {
			lines[i] = strings.ToValidUTF8(fmt.Sprintf("%.*s", excerptWidth, line), "?")
		}
		if len(lines) > 0 {
			excerpts = append(excerpts, Excerpt{culprit.ID + ", " + name, strings.Join(lines, "\n")})
		}
	}
	diagnostics := withoutFrames(culprit.Diagnostics)
	add("diagnostics", diagnostics[:min(len(diagnostics), excerptLines)])
	for _, file := range culprit.Files {
		add(strings.TrimSuffix(file.Name, cutSuffix), a.telling(culprit.Container, file.Name))
	}
	return excerpts
}

// telling returns the last lines of a kept log that may say what went wrong. A program's
// own complaint can look like anything, so of stderr that is all but the routine.
func (a *Application) telling(container, name string) (found []string) {
	log, err := a.openKept(container, name, 0)
	if err != nil {
		return nil // Keep has said why.
	}
	defer log.Close()
	complaints := slices.Contains([]string{"stderr", "prelaunch.err", "debugout"}, streamOf(name))
	for data, err := range lines(log) {
		if err != nil {
			break
		}
		line := strings.TrimRight(string(data), "\r\n")
		if strings.TrimSpace(line) != "" && !stackFrame.MatchString(line) && !routine.MatchString(line) && (complaints || trouble.MatchString(line)) {
			found = append(found[max(0, len(found)-excerptLines+1):], line)
		}
	}
	return found
}

package tasklogs

import (
	"bytes"
	"context"
	"regexp"
	"strings"
)

var (
	taskAttempt = regexp.MustCompile(`^attempt_\d+_\d+_[mr]_\d+_\d+$`)
	assignment  = regexp.MustCompile(`Assigned container (container_\w+) to (attempt_\w+)`)
	transition  = regexp.MustCompile(`(attempt_\w+) (?:TaskAttempt Transitioned from|transitioned from state) \w+ to (SUCCE|FAIL|KILL)`)
	outcomes    = map[string]Status{"SUCCE": Succeeded, "FAIL": Failed, "KILL": Killed}
)

func typeOf(taskAttemptID string) Type {
	if strings.Contains(taskAttemptID, "_r_") {
		return Reduce
	}
	return Map
}

// identify says which task attempts the containers ran, as far as their master's
// syslog tells. Nothing else does once a master has died, or been killed through YARN.
func (s *survey) identify(ctx context.Context, master string, containers map[string]Attempt) {
	log, err := s.openOnCluster(ctx, Place{Archive: s.archived[master].NodeID}, rangeOf(master, File{Name: "syslog"}, 0))
	if err != nil {
		return // They are listed as containers.
	}
	defer log.Close()
	ran, ended := map[string]string{}, map[string]Status{}
	for line, err := range lines(log) {
		if err != nil {
			return
		}
		if !bytes.Contains(line, []byte("attempt_")) {
			continue
		}
		if m := assignment.FindSubmatch(line); m != nil && taskAttempt.Match(m[2]) {
			ran[string(m[1])] = string(m[2])
		} else if m := transition.FindSubmatch(line); m != nil {
			ended[string(m[1])] = outcomes[string(m[2])]
		}
	}
	for container, id := range ran {
		if attempt, ok := containers[container]; ok {
			// One that had not ended went with its master.
			attempt.ID, attempt.Type, attempt.Status = id, typeOf(id), statusOf(string(ended[id]), Killed)
			containers[container] = attempt
		}
	}
}

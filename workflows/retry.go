package workflows

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/beevik/etree"
)

// DefaultRetryInterval is the wait of an action with no retry-interval.
const DefaultRetryInterval = 10 * time.Minute

// Retry says how a failed action is tried again.
type Retry struct {
	// Max counts the tries after the first. Unlike Oozie's, it has no cap.
	Max int `json:"max"`
	// Interval is the wait before the first retry.
	Interval time.Duration `json:"interval"`
	// Exponential doubles the wait before each later one.
	Exponential bool `json:"exponential"`
}

// Retry returns the action's evaluated retry attributes.
func (j *Job) Retry(action *Action) Retry {
	if retry, ok := j.retries[action]; ok {
		return retry
	}
	if site := j.submission.Site.Retry; site != nil {
		return *site
	}
	return Retry{Interval: DefaultRetryInterval}
}

type retryAttributes struct{ max, interval, policy string }

func (p *parser) retryAttributes(e *etree.Element) retryAttributes {
	return retryAttributes{p.attribute(e, "retry-max").Value, p.attribute(e, "retry-interval").Value, p.attribute(e, "retry-policy").Value}
}

func (j *Job) evaluateRetries() Problems {
	j.retries = make(map[*Action]Retry, len(j.Workflow.retrying))
	e := j.evaluation(submissionWords, CodeRetry)
	for _, action := range j.Workflow.retrying {
		at := j.Workflow.place(action.Line)
		retry := j.Retry(action)
		if n, ok := e.count("retry-max", Source{action.retry.max, at}, math.MaxInt32); ok {
			retry.Max = int(n)
		}
		if n, ok := e.count("retry-interval", Source{action.retry.interval, at}, int64(math.MaxInt64/time.Minute)); ok {
			retry.Interval = time.Duration(n) * time.Minute
		}
		switch policy := e.text(Source{action.retry.policy, at}).Trim(); {
		case strings.EqualFold(policy.Value, "exponential"):
			retry.Exponential = true
		case strings.EqualFold(policy.Value, "periodic"):
			retry.Exponential = false
		case !policy.Pending && policy.Value != "":
			retry.Exponential = false
			e.doubts = append(e.doubts, at.errorf(CodeRetry, "retry-policy is %q, which counts as periodic; write periodic or exponential", policy.Value))
		}
		j.retries[action] = retry
	}
	return e.problems(SeverityError)
}

// count evaluates an attribute to a whole number. As in Oozie, one below 0 acts as 0.
func (e *evaluation) count(attribute string, s Source, most int64) (int64, bool) {
	text := e.text(s).Trim()
	if text.Pending || text.Value == "" {
		return 0, false
	}
	n, err := strconv.ParseInt(text.Value, 10, 64)
	if err != nil || n > most {
		e.fail(s.At.errorf(CodeRetry, "%s is %q; write a whole number up to %d, with no unit", attribute, text.Value, most))
		return 0, false
	}
	return max(n, 0), true
}

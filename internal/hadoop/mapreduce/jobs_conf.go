package mapreduce

import (
	"context"
	"strings"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// Conf returns the job's configuration. Its secrets are not masked.
func (j Job) Conf(ctx context.Context) (map[string]string, error) { return j.conf(ctx, true) }

// OwnConf is [Job.Conf] less the thousand or so defaults that come with Hadoop.
func (j Job) OwnConf(ctx context.Context) (map[string]string, error) { return j.conf(ctx, false) }

func (j Job) conf(ctx context.Context, defaults bool) (map[string]string, error) {
	var reply struct {
		Conf struct {
			Property hadoop.List[struct {
				Name, Value string
				// Source lists where the value has been, from its origin on. A list of one may be a string.
				Source any
			}]
		}
	}
	if err := j.read(ctx, "/conf", &reply); err != nil {
		return nil, err
	}
	conf := map[string]string{}
	for _, property := range reply.Conf.Property {
		if defaults || !isDefault(property.Source) {
			conf[property.Name] = property.Value
		}
	}
	return conf, nil
}

func isDefault(source any) bool {
	if list, ok := source.([]any); ok && len(list) > 0 {
		source = list[0]
	}
	origin, _ := source.(string)
	return strings.HasSuffix(origin, "-default.xml") && !strings.Contains(origin, "/")
}

package workflows_test

import (
	"fmt"
	"log"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

func ExampleJob_Survey() {
	w, problems := workflows.Parse("workflow.xml", []byte(`
		<workflow-app xmlns="uri:oozie:workflow:1.0" name="daily">
		  <start to="clean"/>
		  <action name="clean">
		    <fs>
		      <delete path="${out}/${day}"/>
		      <mkdir path="${out}/${wf:id()}"/>
		    </fs>
		    <ok to="end"/>
		    <error to="end"/>
		  </action>
		  <end name="end"/>
		</workflow-app>`))
	if err := problems.Err(); err != nil {
		log.Fatal(err)
	}
	properties, err := workflows.ReadProperties("job.properties", []byte("out=/data\nday=2024-03-01"))
	if err != nil {
		log.Fatal(err)
	}
	job, problems := workflows.Bind(w, workflows.Submission{Properties: properties})
	if err := problems.Err(); err != nil {
		log.Fatal(err)
	}
	clean := job.Survey(workflows.UnknownRuntime{})[0]
	for _, op := range clean.Resolved.Body.(*workflows.FS).Block {
		fmt.Println(prepare.Describe(op), "pending:", prepare.Pending(op))
	}
	// Output:
	// delete /data/2024-03-01 pending: false
	// mkdir /data/${wf:id()} pending: true
}

import java.util.Properties;

import org.apache.oozie.client.OozieClient;
import org.apache.oozie.client.OozieClientException;
import org.apache.oozie.client.WorkflowAction;
import org.apache.oozie.client.WorkflowJob;

/**
 * Takes a job through its life with Oozie's client, and prints what it sees.
 * Arguments: the server's URL, and the application. The token is in HOWDAH_TOKEN.
 */
public final class JavaClient {
    private final OozieClient client;

    private JavaClient(String url) {
        client = new OozieClient(url);
        client.setHeader("Authorization", "Bearer " + System.getenv("HOWDAH_TOKEN"));
    }

    public static void main(String[] args) throws Exception {
        new JavaClient(args[0]).run(args[1]);
        try {
            new OozieClient(args[0]).getJobsInfo("");
        } catch (OozieClientException refusal) {
            print("stranger", refusal.getErrorCode());
        }
    }

    private void run(String application) throws Exception {
        print("server", client.getSystemMode(), client.getServerBuildVersion().contains("howdah"));
        Properties conf = client.createConfiguration();
        conf.setProperty(OozieClient.APP_PATH, application);
        conf.setProperty(OozieClient.EXTERNAL_ID, "nightly");
        conf.setProperty("script", "sleep 600");
        print("dryrun", client.dryrun(conf));

        String id = client.submit(conf);
        print("submit", client.getStatus(id), client.getJobId("nightly").equals(id));
        client.start(id);
        client.suspend(id);
        print("suspend", client.getStatus(id));
        client.resume(id);
        print("resume", client.getStatus(id));
        client.kill(id);
        print("kill", awaitEnd(id).getStatus());
        try {
            client.kill(id);
        } catch (OozieClientException refusal) {
            print("again", refusal.getErrorCode());
        }

        conf.setProperty(OozieClient.RERUN_FAIL_NODES, "true");
        conf.setProperty("script", "echo colour=red");
        client.reRun(id, conf);
        WorkflowJob job = awaitEnd(id);
        print("rerun", job.getAppName(), job.getUser(), job.getStatus(), job.getRun(), !job.getEndTime().before(job.getCreatedTime()));
        WorkflowAction work = client.getWorkflowActionInfo(id + "@work");
        print("action", work.getType(), work.getStatus(), work.getTransition(), work.getData().trim());
        print("page", client.getJobInfo(id, 2, 1).getActions().get(0).getName());
        print("list", client.getJobsInfo("name=test;status=SUCCEEDED", 1, 10).size(), client.getJobsInfo("status=RUNNING").size());
        print("texts", client.getJobDefinition(id).contains("<workflow-app"), client.getJobLog(id).contains("job rerun"));
    }

    private WorkflowJob awaitEnd(String id) throws Exception {
        while (client.getJobInfo(id).getEndTime() == null) {
            Thread.sleep(50);
        }
        return client.getJobInfo(id);
    }

    private static void print(Object... words) {
        StringBuilder line = new StringBuilder();
        for (Object word : words) {
            line.append(word).append(' ');
        }
        System.out.println(line.toString().trim());
    }
}

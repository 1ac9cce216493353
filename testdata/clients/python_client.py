"""Takes two jobs through their lives with pyoozie, and prints what it sees.

Arguments: the server's URL, and the application. The token is in HOWDAH_TOKEN.
"""
import collections.abc
import os
import sys
import time

import requests

# pyoozie's XML builder uses a name that Python 3.10 dropped.
setattr(collections, "Iterable", collections.abc.Iterable)

from pyoozie import OozieClient, OozieException  # noqa: E402
from pyoozie.model import Workflow, WorkflowStatus  # noqa: E402


def await_end(client: OozieClient, job_id: str) -> Workflow:
    while (job := client.job_workflow_info(job_id)).status.is_active():
        time.sleep(0.05)
    return job


def main(url: str, application: str) -> None:
    session = requests.Session()
    session.headers["Authorization"] = f"Bearer {os.environ['HOWDAH_TOKEN']}"
    client = OozieClient(url, user="somebody-else", session=session, verbose=False)
    print("mode", client.admin_status()["systemMode"])

    job = await_end(client, client.jobs_submit_workflow(application, {"script": "echo colour=red"}, start=True).id)
    work = job.action("work")
    print("job", job.appName, job.user, job.status, job.conf["script"], job.createdTime <= job.endTime)
    print("action", work.type, work.status, work.transition, work.data.strip())

    held = client.jobs_submit_workflow(application, {"script": "sleep 600"}).id
    for command in (client.job_workflow_start, client.job_workflow_suspend, client.job_workflow_resume):
        command(held)
        print(command.__name__, client.job_workflow_info(held).status)
    print("active", [job.id for job in client.jobs_all_active_workflows()] == [held])
    client.job_workflow_kill(held)
    assert await_end(client, held).status == WorkflowStatus.KILLED
    print("all", *(job.status for job in client.jobs_all_workflows(name="test", user=job.user)))

    try:
        OozieClient(url, verbose=False).jobs_all_workflows()
    except OozieException as refusal:
        print("stranger", refusal.caused_by.response.status_code)


if __name__ == "__main__":
    main(*sys.argv[1:])

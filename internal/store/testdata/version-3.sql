-- A store of version 3, dumped after `howdah run` had finished one job with a sub-workflow,
-- and had been killed while another waited for a retry. Once its format is released, this file never changes.
BEGIN;
CREATE TABLE definitions (
    id     INTEGER PRIMARY KEY,
    -- Where it was read, less the scheme and authority.
    file   TEXT NOT NULL,
    digest TEXT NOT NULL,
    xml    BLOB NOT NULL,
    UNIQUE (file, digest)
);
INSERT INTO definitions VALUES (1, '/tmp/fixture/report/workflow.xml', 'fac4f7666c1d02e3cdae80c049e7ae5c1db65b76e89efba28ed0796e9f6b7417', CAST('<workflow-app xmlns="uri:oozie:workflow:1.0" name="report">
  <start to="count"/>
  <action name="count">
    <shell xmlns="uri:oozie:shell-action:1.0">
      <prepare><delete path="${data}/report"/></prepare>
      <exec>sh</exec><argument>-c</argument><argument>echo reporter:counter:rows,read,7 >&amp;2; echo rows=7</argument>
      <capture-output/>
    </shell>
    <ok to="publish"/><error to="fail"/>
  </action>
  <action name="publish">
    <sub-workflow><app-path>${wf:appPath()}/child</app-path><propagate-configuration/></sub-workflow>
    <ok to="end"/><error to="fail"/>
  </action>
  <kill name="fail"><message>failed</message></kill>
  <end name="end"/>
</workflow-app>
' AS BLOB));
INSERT INTO definitions VALUES (2, '/tmp/fixture/report/child/workflow.xml', 'f471813c97eed4aeb7898cd853e4aec23bde3ca171a2290c4a4ee4470169cf8d', CAST('<workflow-app xmlns="uri:oozie:workflow:1.0" name="publish">
  <start to="mark"/>
  <action name="mark"><fs><touchz path="${data}/_SUCCESS"/></fs><ok to="end"/><error to="end"/></action>
  <end name="end"/>
</workflow-app>
' AS BLOB));
INSERT INTO definitions VALUES (3, '/tmp/fixture/load/workflow.xml', 'a9b185d2ae7d7c6e96c62134e4276f8108ac7756ca77d938cef55fe584c77acf', CAST('<workflow-app xmlns="uri:oozie:workflow:1.0" name="load">
  <start to="split"/>
  <fork name="split"><path start="fetch"/><path start="stage"/></fork>
  <action name="fetch" retry-max="2">
    <shell xmlns="uri:oozie:shell-action:1.0"><prepare><mkdir path="${data}/in"/></prepare><exec>false</exec></shell>
    <ok to="both"/><error to="both"/>
  </action>
  <action name="stage"><fs><mkdir path="${data}/stage"/></fs><ok to="both"/><error to="both"/></action>
  <join name="both" to="end"/>
  <end name="end"/>
</workflow-app>
' AS BLOB));
CREATE TABLE jobs (
    -- Never reused, so what remains of a removed job cannot pass for another's.
    serial      INTEGER PRIMARY KEY AUTOINCREMENT,
    -- A run of consecutive jobs, by which they are tallied.
    block       INTEGER GENERATED ALWAYS AS (serial / 16384) STORED,
    id          TEXT    NOT NULL UNIQUE,
    name        TEXT    NOT NULL,
    user_name   TEXT    NOT NULL,
    -- With no space around its commas.
    group_name  TEXT    NOT NULL,
    parent_id   TEXT,
    external_id TEXT,
    status      TEXT    NOT NULL,
    created_ms  INTEGER NOT NULL,
    -- In no index, since every step changes it.
    modified_ms INTEGER NOT NULL,
    -- NULL exactly while the job is unfinished.
    ended_ms    INTEGER,
    -- Every change names the version it expects, and adds one.
    version     INTEGER NOT NULL,
    record      TEXT    NOT NULL
);
INSERT INTO jobs VALUES (1, '0000000-270102123501453-t3ttamfk-W', 'report', 'ann', 'bob', NULL, 'march', 'SUCCEEDED', 1798893301454, 1798893301468, 1798893301468, 4, '{"id":"0000000-270102123501453-t3ttamfk-W","name":"report","app":"file:///tmp/fixture/report","user":"ann","group":"bob","externalId":"march","status":"SUCCEEDED","root":"0000000-270102123501453-t3ttamfk-W","owner":"t3ttamfk","created":"2027-01-02T12:35:01.454301786Z","started":"2027-01-02T12:35:01.454400925Z","ended":"2027-01-02T12:35:01.468760137Z","modified":"2027-01-02T12:35:01.468760878Z","ending":{"status":"SUCCEEDED","node":"end"},"events":15,"nodes":4}');
INSERT INTO jobs VALUES (2, '0000001-270102123501453-t3ttamfk-W', 'publish', 'ann', 'bob', '0000000-270102123501453-t3ttamfk-W', NULL, 'SUCCEEDED', 1798893301466, 1798893301467, 1798893301467, 2, '{"id":"0000001-270102123501453-t3ttamfk-W","name":"publish","app":"file:///tmp/fixture/report/child","user":"ann","group":"bob","status":"SUCCEEDED","parent":"0000000-270102123501453-t3ttamfk-W","root":"0000000-270102123501453-t3ttamfk-W","parentAttempt":1,"owner":"t3ttamfk","created":"2027-01-02T12:35:01.466289195Z","started":"2027-01-02T12:35:01.466315073Z","ended":"2027-01-02T12:35:01.467421265Z","modified":"2027-01-02T12:35:01.467422407Z","ending":{"status":"SUCCEEDED","node":"end"},"events":11,"nodes":3}');
INSERT INTO jobs VALUES (3, '0000000-270102123501486-fsbapt4p-W', 'load', 'ann', '', NULL, NULL, 'RUNNING', 1798893301487, 1798893301498, NULL, 3, '{"id":"0000000-270102123501486-fsbapt4p-W","name":"load","app":"file:///tmp/fixture/load","user":"ann","status":"RUNNING","root":"0000000-270102123501486-fsbapt4p-W","owner":"fsbapt4p","created":"2027-01-02T12:35:01.487624366Z","started":"2027-01-02T12:35:01.487698217Z","modified":"2027-01-02T12:35:01.49836649Z","folders":["file:///tmp/fixture/home/actions/0000000-270102123501486-fsbapt4p-W"],"events":15,"nodes":4}');
CREATE TABLE inputs (
    job        INTEGER PRIMARY KEY,
    definition INTEGER NOT NULL,
    record     TEXT    NOT NULL
);
INSERT INTO inputs VALUES (1, 1, '{"file":"file:///tmp/fixture/report/workflow.xml","submission":{"properties":{"data":{"value":"file:///tmp/fixture/data","origin":"-D"},"oozie.job.acl":{"value":"bob","origin":"-D"},"oozie.wf.application.path":{"value":"file:///tmp/fixture/report","origin":"the command line"},"oozie.wf.external.id":{"value":"march","origin":"-D"},"user.name":{"value":"ann","origin":"the caller"}}},"site":{"user":"ann"},"protected":[{"path":"file://localhost/tmp/fixture/home","what":"Howdah''s own state","within":true},{"path":"file:///tmp/fixture/report","what":"the application''s directory"},{"path":"file:///tmp/fixture/report/workflow.xml","what":"the application''s definition"}]}');
INSERT INTO inputs VALUES (2, 2, '{"file":"file:///tmp/fixture/report/child/workflow.xml","submission":{"properties":{"data":{"value":"file:///tmp/fixture/data","origin":"-D"},"oozie.action.subworkflow.depth":{"value":"1","origin":"/tmp/fixture/report/workflow.xml:11"},"oozie.job.acl":{"value":"bob","origin":"-D"},"oozie.wf.application.path":{"value":"file:///tmp/fixture/report/child","origin":"/tmp/fixture/report/workflow.xml:11"},"oozie.wf.parent.id":{"value":"0000000-270102123501453-t3ttamfk-W","origin":"/tmp/fixture/report/workflow.xml:11"},"oozie.wf.superparent.id":{"value":"0000000-270102123501453-t3ttamfk-W","origin":"/tmp/fixture/report/workflow.xml:11"},"user.name":{"value":"ann","origin":"the caller"}},"depth":1},"site":{"user":"ann"},"protected":[{"path":"file://localhost/tmp/fixture/home","what":"Howdah''s own state","within":true},{"path":"file:///tmp/fixture/report","what":"the application''s directory"},{"path":"file:///tmp/fixture/report/workflow.xml","what":"the application''s definition"},{"path":"file:///tmp/fixture/report/child","what":"the application''s directory"},{"path":"file:///tmp/fixture/report/child/workflow.xml","what":"the application''s definition"}]}');
INSERT INTO inputs VALUES (3, 3, '{"file":"file:///tmp/fixture/load/workflow.xml","submission":{"properties":{"data":{"value":"file:///tmp/fixture/data","origin":"-D"},"oozie.wf.application.path":{"value":"file:///tmp/fixture/load","origin":"the command line"},"user.name":{"value":"ann","origin":"the caller"}}},"site":{"user":"ann"},"protected":[{"path":"file://localhost/tmp/fixture/home","what":"Howdah''s own state","within":true},{"path":"file:///tmp/fixture/load","what":"the application''s directory"},{"path":"file:///tmp/fixture/load/workflow.xml","what":"the application''s definition"}]}');
CREATE TABLE actions (
    job    INTEGER NOT NULL,
    name   TEXT    NOT NULL,
    record TEXT    NOT NULL,
    PRIMARY KEY (job, name)
) WITHOUT ROWID;
INSERT INTO actions VALUES (1, ':start:', '{"name":":start:","type":":START:","order":1,"status":"OK","started":"2027-01-02T12:35:01.454405812Z","ended":"2027-01-02T12:35:01.454406663Z","transition":"count"}');
INSERT INTO actions VALUES (1, 'count', '{"name":"count","type":"shell","order":2,"status":"OK","started":"2027-01-02T12:35:01.454410139Z","ended":"2027-01-02T12:35:01.46497134Z","transition":"publish","externalId":"attempt-0.1.0","externalStatus":"SUCCEEDED","data":{"rows":"7"},"counters":{"rows":{"read":7}},"attempts":1,"retryInterval":600000000000,"journal":{"next":1,"reached":1}}');
INSERT INTO actions VALUES (1, 'end', '{"name":"end","type":":END:","order":4,"status":"OK","started":"2027-01-02T12:35:01.468200636Z","ended":"2027-01-02T12:35:01.468200927Z"}');
INSERT INTO actions VALUES (1, 'publish', '{"name":"publish","type":"sub-workflow","order":3,"status":"OK","started":"2027-01-02T12:35:01.464976097Z","ended":"2027-01-02T12:35:01.468198293Z","transition":"end","externalId":"0000001-270102123501453-t3ttamfk-W","externalStatus":"SUCCEEDED","attempts":1,"retryInterval":600000000000}');
INSERT INTO actions VALUES (2, ':start:', '{"name":":start:","type":":START:","order":1,"status":"OK","started":"2027-01-02T12:35:01.466318669Z","ended":"2027-01-02T12:35:01.46631935Z","transition":"mark"}');
INSERT INTO actions VALUES (2, 'end', '{"name":"end","type":":END:","order":3,"status":"OK","started":"2027-01-02T12:35:01.467418501Z","ended":"2027-01-02T12:35:01.467418792Z"}');
INSERT INTO actions VALUES (2, 'mark', '{"name":"mark","type":"fs","order":2,"status":"OK","started":"2027-01-02T12:35:01.466320341Z","ended":"2027-01-02T12:35:01.467414385Z","transition":"end","externalId":"-","externalStatus":"OK","attempts":1,"retryInterval":600000000000,"journal":{"next":1,"reached":1}}');
INSERT INTO actions VALUES (3, ':start:', '{"name":":start:","type":":START:","order":1,"status":"OK","started":"2027-01-02T12:35:01.487705268Z","ended":"2027-01-02T12:35:01.487706229Z","transition":"split"}');
INSERT INTO actions VALUES (3, 'fetch', '{"name":"fetch","type":"shell","order":3,"status":"USER_RETRY","fork":"split","started":"2027-01-02T12:35:01.487711868Z","code":"1","message":"false failed with exit code 1","externalId":"attempt-0.1.0","externalStatus":"FAILED/KILLED","attempts":1,"retries":1,"retryMax":2,"retryInterval":600000000000,"nextTry":"2027-01-02T12:45:01.498360701Z","task":{"work":{"nameNode":"file:///","policy":{"protected":[{"path":"file://localhost/tmp/fixture/home","what":"Howdah''s own state","within":true},{"path":"file:///tmp/fixture/load","what":"the application''s directory"},{"path":"file:///tmp/fixture/load/workflow.xml","what":"the application''s definition"}]},"block":"\u003cprepare\u003e\n  \u003cmkdir path=\"file:///tmp/fixture/data/in\"/\u003e\n\u003c/prepare\u003e\n","main":{"exec":"false","conf":{"fs.defaultFS":"file:///","mapreduce.job.user.name":"ann","oozie.action.id":"0000000-270102123501486-fsbapt4p-W@fetch","oozie.job.id":"0000000-270102123501486-fsbapt4p-W","oozie.wf.application.path":"file:///tmp/fixture/load","user.name":"ann"},"captureLimit":1048576,"failureCode":"1"}},"dir":"file:///tmp/fixture/home/actions/0000000-270102123501486-fsbapt4p-W/0-fetch"},"journal":{"next":1,"reached":1}}');
INSERT INTO actions VALUES (3, 'split', '{"name":"split","type":":FORK:","order":2,"status":"OK","arrived":1,"started":"2027-01-02T12:35:01.487708913Z","ended":"2027-01-02T12:35:01.487709204Z","transition":"*"}');
INSERT INTO actions VALUES (3, 'stage', '{"name":"stage","type":"fs","order":4,"status":"OK","fork":"split","started":"2027-01-02T12:35:01.488091308Z","ended":"2027-01-02T12:35:01.4901296Z","transition":"both","externalId":"-","externalStatus":"OK","attempts":1,"retryInterval":600000000000,"journal":{"next":1,"reached":1}}');
CREATE TABLE attempts (
    job    INTEGER NOT NULL,
    action TEXT    NOT NULL,
    number INTEGER NOT NULL,
    record TEXT    NOT NULL,
    PRIMARY KEY (job, action, number)
) WITHOUT ROWID;
INSERT INTO attempts VALUES (1, 'count', 1, '{"action":"count","number":1,"status":"SUCCEEDED","queued":"2027-01-02T12:35:01.454771652Z","started":"2027-01-02T12:35:01.462069Z","mainStarted":"2027-01-02T12:35:01.463148376Z","ended":"2027-01-02T12:35:01.464577859Z","exitCode":0,"counters":{"rows":{"read":7}},"events":1}');
INSERT INTO attempts VALUES (1, 'publish', 1, '{"action":"publish","number":1,"status":"SUCCEEDED","queued":"2027-01-02T12:35:01.465017349Z","started":"2027-01-02T12:35:01.465017349Z","ended":"2027-01-02T12:35:01.468195118Z","externalId":"0000001-270102123501453-t3ttamfk-W"}');
INSERT INTO attempts VALUES (2, 'mark', 1, '{"action":"mark","number":1,"status":"SUCCEEDED","queued":"2027-01-02T12:35:01.466393752Z","started":"2027-01-02T12:35:01.466393752Z","ended":"2027-01-02T12:35:01.467408286Z","events":1}');
INSERT INTO attempts VALUES (3, 'fetch', 1, '{"action":"fetch","number":1,"status":"FAILED","queued":"2027-01-02T12:35:01.488088283Z","started":"2027-01-02T12:35:01.495489893Z","mainStarted":"2027-01-02T12:35:01.496104997Z","ended":"2027-01-02T12:35:01.497688936Z","code":"1","message":"false failed with exit code 1","exitCode":1,"events":1}');
INSERT INTO attempts VALUES (3, 'stage', 1, '{"action":"stage","number":1,"status":"SUCCEEDED","queued":"2027-01-02T12:35:01.488102925Z","started":"2027-01-02T12:35:01.488102925Z","ended":"2027-01-02T12:35:01.490123311Z","events":1}');
CREATE TABLE events (
    -- The order of events across jobs. Never reused.
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    job      INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    line     TEXT    NOT NULL
);
INSERT INTO events VALUES (1, 1, 1, '{"v":1,"seq":1,"time":"2027-01-02T12:35:01.454387775Z","kind":"JOB","type":"SUBMITTED","job":"0000000-270102123501453-t3ttamfk-W","name":"report","app":"file:///tmp/fixture/report","user":"ann"}' || char(10));
INSERT INTO events VALUES (2, 1, 2, '{"v":1,"seq":2,"time":"2027-01-02T12:35:01.454399282Z","kind":"JOB","type":"CONFIGURED","job":"0000000-270102123501453-t3ttamfk-W","config":{"data":"file:///tmp/fixture/data","oozie.job.acl":"bob","oozie.wf.application.path":"file:///tmp/fixture/report","oozie.wf.external.id":"march","user.name":"ann"}}' || char(10));
INSERT INTO events VALUES (3, 1, 3, '{"v":1,"seq":3,"time":"2027-01-02T12:35:01.454401175Z","kind":"JOB","type":"STARTED","job":"0000000-270102123501453-t3ttamfk-W"}' || char(10));
INSERT INTO events VALUES (4, 1, 4, '{"v":1,"seq":4,"time":"2027-01-02T12:35:01.454407505Z","kind":"ACTION","type":"FINISHED","job":"0000000-270102123501453-t3ttamfk-W","action":":start:","status":"OK","transition":"count","actionType":":START:"}' || char(10));
INSERT INTO events VALUES (5, 1, 5, '{"v":1,"seq":5,"time":"2027-01-02T12:35:01.454769939Z","kind":"ACTION","type":"STARTED","job":"0000000-270102123501453-t3ttamfk-W","action":"count","actionType":"shell"}' || char(10));
INSERT INTO events VALUES (6, 1, 6, '{"v":1,"seq":6,"time":"2027-01-02T12:35:01.454773685Z","kind":"ATTEMPT","type":"STARTED","job":"0000000-270102123501453-t3ttamfk-W","action":"count","attempt":1}' || char(10));
INSERT INTO events VALUES (7, 1, 7, '{"v":1,"seq":7,"time":"2027-01-02T12:35:01.462814795Z","kind":"PREPARE","type":"DELETE","job":"0000000-270102123501453-t3ttamfk-W","action":"count","attempt":1,"path":"file:///tmp/fixture/data/report","files":1,"bytes":4}' || char(10));
INSERT INTO events VALUES (8, 1, 8, '{"v":1,"seq":8,"time":"2027-01-02T12:35:01.464967084Z","kind":"ATTEMPT","type":"FINISHED","job":"0000000-270102123501453-t3ttamfk-W","action":"count","attempt":1,"status":"SUCCEEDED","exitCode":0,"counters":{"rows":{"read":7}}}' || char(10));
INSERT INTO events VALUES (9, 1, 9, '{"v":1,"seq":9,"time":"2027-01-02T12:35:01.464972682Z","kind":"ACTION","type":"FINISHED","job":"0000000-270102123501453-t3ttamfk-W","action":"count","status":"OK","transition":"publish","counters":{"rows":{"read":7}},"actionType":"shell"}' || char(10));
INSERT INTO events VALUES (10, 1, 10, '{"v":1,"seq":10,"time":"2027-01-02T12:35:01.465017099Z","kind":"ACTION","type":"STARTED","job":"0000000-270102123501453-t3ttamfk-W","action":"publish","actionType":"sub-workflow"}' || char(10));
INSERT INTO events VALUES (11, 1, 11, '{"v":1,"seq":11,"time":"2027-01-02T12:35:01.465020063Z","kind":"ATTEMPT","type":"STARTED","job":"0000000-270102123501453-t3ttamfk-W","action":"publish","attempt":1,"externalId":"0000001-270102123501453-t3ttamfk-W"}' || char(10));
INSERT INTO events VALUES (12, 2, 1, '{"v":1,"seq":1,"time":"2027-01-02T12:35:01.466309024Z","kind":"JOB","type":"SUBMITTED","job":"0000001-270102123501453-t3ttamfk-W","name":"publish","app":"file:///tmp/fixture/report/child","user":"ann","parent":"0000000-270102123501453-t3ttamfk-W"}' || char(10));
INSERT INTO events VALUES (13, 2, 2, '{"v":1,"seq":2,"time":"2027-01-02T12:35:01.46631297Z","kind":"JOB","type":"CONFIGURED","job":"0000001-270102123501453-t3ttamfk-W","config":{"data":"file:///tmp/fixture/data","oozie.action.subworkflow.depth":"1","oozie.job.acl":"bob","oozie.wf.application.path":"file:///tmp/fixture/report/child","oozie.wf.parent.id":"0000000-270102123501453-t3ttamfk-W","oozie.wf.superparent.id":"0000000-270102123501453-t3ttamfk-W","user.name":"ann"}}' || char(10));
INSERT INTO events VALUES (14, 2, 3, '{"v":1,"seq":3,"time":"2027-01-02T12:35:01.466315264Z","kind":"JOB","type":"STARTED","job":"0000001-270102123501453-t3ttamfk-W"}' || char(10));
INSERT INTO events VALUES (15, 2, 4, '{"v":1,"seq":4,"time":"2027-01-02T12:35:01.46631978Z","kind":"ACTION","type":"FINISHED","job":"0000001-270102123501453-t3ttamfk-W","action":":start:","status":"OK","transition":"mark","actionType":":START:"}' || char(10));
INSERT INTO events VALUES (16, 2, 5, '{"v":1,"seq":5,"time":"2027-01-02T12:35:01.46639284Z","kind":"ACTION","type":"STARTED","job":"0000001-270102123501453-t3ttamfk-W","action":"mark","actionType":"fs"}' || char(10));
INSERT INTO events VALUES (17, 2, 6, '{"v":1,"seq":6,"time":"2027-01-02T12:35:01.466394403Z","kind":"ATTEMPT","type":"STARTED","job":"0000001-270102123501453-t3ttamfk-W","action":"mark","attempt":1}' || char(10));
INSERT INTO events VALUES (18, 2, 7, '{"v":1,"seq":7,"time":"2027-01-02T12:35:01.467406052Z","kind":"PREPARE","type":"TOUCHZ","job":"0000001-270102123501453-t3ttamfk-W","action":"mark","attempt":1,"path":"file:///tmp/fixture/data/_SUCCESS"}' || char(10));
INSERT INTO events VALUES (19, 2, 8, '{"v":1,"seq":8,"time":"2027-01-02T12:35:01.467412011Z","kind":"ATTEMPT","type":"FINISHED","job":"0000001-270102123501453-t3ttamfk-W","action":"mark","attempt":1,"status":"SUCCEEDED"}' || char(10));
INSERT INTO events VALUES (20, 2, 9, '{"v":1,"seq":9,"time":"2027-01-02T12:35:01.467414745Z","kind":"ACTION","type":"FINISHED","job":"0000001-270102123501453-t3ttamfk-W","action":"mark","status":"OK","transition":"end","actionType":"fs"}' || char(10));
INSERT INTO events VALUES (21, 2, 10, '{"v":1,"seq":10,"time":"2027-01-02T12:35:01.467418892Z","kind":"ACTION","type":"FINISHED","job":"0000001-270102123501453-t3ttamfk-W","action":"end","status":"OK","actionType":":END:"}' || char(10));
INSERT INTO events VALUES (22, 2, 11, '{"v":1,"seq":11,"time":"2027-01-02T12:35:01.467421395Z","kind":"JOB","type":"FINISHED","job":"0000001-270102123501453-t3ttamfk-W","status":"SUCCEEDED"}' || char(10));
INSERT INTO events VALUES (23, 1, 12, '{"v":1,"seq":12,"time":"2027-01-02T12:35:01.468195548Z","kind":"ATTEMPT","type":"FINISHED","job":"0000000-270102123501453-t3ttamfk-W","action":"publish","attempt":1,"status":"SUCCEEDED"}' || char(10));
INSERT INTO events VALUES (24, 1, 13, '{"v":1,"seq":13,"time":"2027-01-02T12:35:01.468198703Z","kind":"ACTION","type":"FINISHED","job":"0000000-270102123501453-t3ttamfk-W","action":"publish","status":"OK","transition":"end","actionType":"sub-workflow"}' || char(10));
INSERT INTO events VALUES (25, 1, 14, '{"v":1,"seq":14,"time":"2027-01-02T12:35:01.468201017Z","kind":"ACTION","type":"FINISHED","job":"0000000-270102123501453-t3ttamfk-W","action":"end","status":"OK","actionType":":END:"}' || char(10));
INSERT INTO events VALUES (26, 1, 15, '{"v":1,"seq":15,"time":"2027-01-02T12:35:01.468760237Z","kind":"JOB","type":"FINISHED","job":"0000000-270102123501453-t3ttamfk-W","status":"SUCCEEDED"}' || char(10));
INSERT INTO events VALUES (27, 3, 1, '{"v":1,"seq":1,"time":"2027-01-02T12:35:01.487684246Z","kind":"JOB","type":"SUBMITTED","job":"0000000-270102123501486-fsbapt4p-W","name":"load","app":"file:///tmp/fixture/load","user":"ann"}' || char(10));
INSERT INTO events VALUES (28, 3, 2, '{"v":1,"seq":2,"time":"2027-01-02T12:35:01.487697136Z","kind":"JOB","type":"CONFIGURED","job":"0000000-270102123501486-fsbapt4p-W","config":{"data":"file:///tmp/fixture/data","oozie.wf.application.path":"file:///tmp/fixture/load","user.name":"ann"}}' || char(10));
INSERT INTO events VALUES (29, 3, 3, '{"v":1,"seq":3,"time":"2027-01-02T12:35:01.487698508Z","kind":"JOB","type":"STARTED","job":"0000000-270102123501486-fsbapt4p-W"}' || char(10));
INSERT INTO events VALUES (30, 3, 4, '{"v":1,"seq":4,"time":"2027-01-02T12:35:01.48770668Z","kind":"ACTION","type":"FINISHED","job":"0000000-270102123501486-fsbapt4p-W","action":":start:","status":"OK","transition":"split","actionType":":START:"}' || char(10));
INSERT INTO events VALUES (31, 3, 5, '{"v":1,"seq":5,"time":"2027-01-02T12:35:01.487709274Z","kind":"ACTION","type":"FINISHED","job":"0000000-270102123501486-fsbapt4p-W","action":"split","status":"OK","transition":"*","actionType":":FORK:"}' || char(10));
INSERT INTO events VALUES (32, 3, 6, '{"v":1,"seq":6,"time":"2027-01-02T12:35:01.488088063Z","kind":"ACTION","type":"STARTED","job":"0000000-270102123501486-fsbapt4p-W","action":"fetch","actionType":"shell"}' || char(10));
INSERT INTO events VALUES (33, 3, 7, '{"v":1,"seq":7,"time":"2027-01-02T12:35:01.488089906Z","kind":"ATTEMPT","type":"STARTED","job":"0000000-270102123501486-fsbapt4p-W","action":"fetch","attempt":1}' || char(10));
INSERT INTO events VALUES (34, 3, 8, '{"v":1,"seq":8,"time":"2027-01-02T12:35:01.488102875Z","kind":"ACTION","type":"STARTED","job":"0000000-270102123501486-fsbapt4p-W","action":"stage","actionType":"fs"}' || char(10));
INSERT INTO events VALUES (35, 3, 9, '{"v":1,"seq":9,"time":"2027-01-02T12:35:01.488103206Z","kind":"ATTEMPT","type":"STARTED","job":"0000000-270102123501486-fsbapt4p-W","action":"stage","attempt":1}' || char(10));
INSERT INTO events VALUES (36, 3, 10, '{"v":1,"seq":10,"time":"2027-01-02T12:35:01.490120967Z","kind":"PREPARE","type":"MKDIR","job":"0000000-270102123501486-fsbapt4p-W","action":"stage","attempt":1,"path":"file:///tmp/fixture/data/stage"}' || char(10));
INSERT INTO events VALUES (37, 3, 11, '{"v":1,"seq":11,"time":"2027-01-02T12:35:01.490127597Z","kind":"ATTEMPT","type":"FINISHED","job":"0000000-270102123501486-fsbapt4p-W","action":"stage","attempt":1,"status":"SUCCEEDED"}' || char(10));
INSERT INTO events VALUES (38, 3, 12, '{"v":1,"seq":12,"time":"2027-01-02T12:35:01.490130141Z","kind":"ACTION","type":"FINISHED","job":"0000000-270102123501486-fsbapt4p-W","action":"stage","status":"OK","transition":"both","actionType":"fs"}' || char(10));
INSERT INTO events VALUES (39, 3, 13, '{"v":1,"seq":13,"time":"2027-01-02T12:35:01.495876343Z","kind":"PREPARE","type":"MKDIR","job":"0000000-270102123501486-fsbapt4p-W","action":"fetch","attempt":1,"path":"file:///tmp/fixture/data/in"}' || char(10));
INSERT INTO events VALUES (40, 3, 14, '{"v":1,"seq":14,"time":"2027-01-02T12:35:01.498358368Z","kind":"ATTEMPT","type":"FINISHED","job":"0000000-270102123501486-fsbapt4p-W","action":"fetch","attempt":1,"status":"FAILED","code":"1","message":"false failed with exit code 1","exitCode":1}' || char(10));
INSERT INTO events VALUES (41, 3, 15, '{"v":1,"seq":15,"time":"2027-01-02T12:35:01.498363485Z","kind":"ACTION","type":"RETRYING","job":"0000000-270102123501486-fsbapt4p-W","action":"fetch","code":"1","message":"attempt 2 starts at 2027-01-02T12:45:01Z","actionType":"shell"}' || char(10));
CREATE TABLE remains (
    job INTEGER PRIMARY KEY,
    id  TEXT NOT NULL
);
CREATE TABLE tallies (
    named      INTEGER NOT NULL,
    name       TEXT    NOT NULL,
    block      INTEGER NOT NULL,
    user_name  TEXT    NOT NULL,
    group_name TEXT    NOT NULL,
    status     TEXT    NOT NULL,
    jobs       INTEGER NOT NULL,
    -- Bounds, which only widen: its jobs were created from first_ms to last_ms,
    -- and none is modified after settled_ms.
    first_ms   INTEGER NOT NULL,
    last_ms    INTEGER NOT NULL,
    settled_ms INTEGER NOT NULL,
    PRIMARY KEY (named, name, block, user_name, group_name, status)
) WITHOUT ROWID;
INSERT INTO tallies VALUES (0, '', 0, 'ann', '', 'RUNNING', 1, 1798893301487, 1798893301487, 9223372036854775807);
INSERT INTO tallies VALUES (0, '', 0, 'ann', 'bob', 'SUCCEEDED', 2, 1798893301454, 1798893301466, 1798893301468);
INSERT INTO tallies VALUES (1, 'load', 0, 'ann', '', 'RUNNING', 1, 1798893301487, 1798893301487, 9223372036854775807);
INSERT INTO tallies VALUES (1, 'publish', 0, 'ann', 'bob', 'SUCCEEDED', 1, 1798893301466, 1798893301466, 1798893301467);
INSERT INTO tallies VALUES (1, 'report', 0, 'ann', 'bob', 'SUCCEEDED', 1, 1798893301454, 1798893301454, 1798893301468);
CREATE TABLE names (name TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO names VALUES ('load');
INSERT INTO names VALUES ('publish');
INSERT INTO names VALUES ('report');
CREATE TABLE tokens (
    digest TEXT PRIMARY KEY,
    id     TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX jobs_by_end ON jobs (ended_ms);
CREATE INDEX jobs_by_parent ON jobs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX jobs_by_external_id ON jobs (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX inputs_by_definition ON inputs (definition);
CREATE UNIQUE INDEX events_by_job ON events (job, seq);
CREATE TRIGGER leave_remains AFTER DELETE ON jobs BEGIN
    INSERT INTO remains (job, id) VALUES (old.serial, old.id);
END;
CREATE INDEX jobs_by_tally ON jobs (block, user_name, group_name, status, name, created_ms, ended_ms);
CREATE VIEW tally (jobs, name, block, user_name, group_name, status, created_ms, ended_ms) AS SELECT 0, 0, 0, 0, 0, 0, 0, 0;
CREATE TRIGGER tally_job INSTEAD OF INSERT ON tally BEGIN
    INSERT INTO tallies
        SELECT named, name, new.block, new.user_name, new.group_name, new.status, new.jobs,
            new.created_ms, new.created_ms, max(new.created_ms, coalesce(new.ended_ms, 9223372036854775807))
        FROM (SELECT 0 AS named, '' AS name UNION ALL SELECT 1, new.name) WHERE true
        ON CONFLICT DO UPDATE SET jobs = jobs + excluded.jobs, first_ms = min(first_ms, excluded.first_ms),
            last_ms = max(last_ms, excluded.last_ms), settled_ms = max(settled_ms, excluded.settled_ms);
    INSERT INTO names VALUES (new.name) ON CONFLICT DO NOTHING;
    DELETE FROM tallies WHERE new.jobs < 0 AND jobs = 0
        AND (named, name, block, user_name, group_name, status) = (0, '', new.block, new.user_name, new.group_name, new.status);
    DELETE FROM tallies WHERE new.jobs < 0 AND jobs = 0
        AND (named, name, block, user_name, group_name, status) = (1, new.name, new.block, new.user_name, new.group_name, new.status);
    DELETE FROM names WHERE new.jobs < 0 AND name = new.name AND NOT EXISTS (SELECT 1 FROM tallies WHERE named = 1 AND name = new.name);
END;
CREATE TRIGGER tally_insert AFTER INSERT ON jobs BEGIN
    INSERT INTO tally VALUES (1, new.name, new.block, new.user_name, new.group_name, new.status, new.created_ms, new.ended_ms);
END;
CREATE TRIGGER tally_update AFTER UPDATE OF name, group_name, status, ended_ms ON jobs BEGIN
    INSERT INTO tally VALUES
        (1, new.name, new.block, new.user_name, new.group_name, new.status, new.created_ms, new.ended_ms),
        (-1, old.name, old.block, old.user_name, old.group_name, old.status, old.created_ms, old.ended_ms);
END;
CREATE TRIGGER tally_delete AFTER DELETE ON jobs BEGIN
    INSERT INTO tally VALUES (-1, old.name, old.block, old.user_name, old.group_name, old.status, old.created_ms, old.ended_ms);
END;
PRAGMA user_version = 3;
COMMIT;

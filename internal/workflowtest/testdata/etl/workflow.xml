<workflow-app xmlns="uri:oozie:workflow:0.5" name="etl">
  <start to="has-input"/>
  <decision name="has-input">
    <switch>
      <case to="count">${fs:exists(concat('/in/', hour))}</case>
      <default to="end"/>
    </switch>
  </decision>
  <action name="count" retry-max="2" retry-interval="600">
    <shell xmlns="uri:oozie:shell-action:0.3">
      <prepare><delete path="/tmp/etl/${wf:conf('Stage.Dir')}"/></prepare>
      <exec>count.sh</exec>
      <argument>${hour}</argument>
      <argument>${version}</argument>
      <capture-output/>
    </shell>
    <ok to="split"/>
    <error to="alert"/>
  </action>
  <fork name="split"><path start="load"/><path start="publish"/></fork>
  <action name="load">
    <sub-workflow>
      <app-path>${nameNode}/user/${wf:user()}/etl/load</app-path>
      <propagate-configuration/>
    </sub-workflow>
    <ok to="both"/>
    <error to="fail"/>
  </action>
  <action name="publish">
    <fs>
      <mkdir path="/out"/>
      <touchz path="/out/rows-${wf:actionData('count')['rows']}-${hadoop:counters('count')['etl']['bad']}"/>
    </fs>
    <ok to="both"/>
    <error to="fail"/>
  </action>
  <join name="both" to="end"/>
  <action name="alert">
    <email xmlns="uri:oozie:email-action:0.2">
      <to>ops@example.org</to><subject>failed</subject><body>${wf:errorMessage('count')}</body>
    </email>
    <ok to="fail"/>
    <error to="fail"/>
  </action>
  <kill name="fail"><message>${wf:lastErrorNode()} gave ${wf:errorCode(wf:lastErrorNode())}</message></kill>
  <end name="end"/>
</workflow-app>

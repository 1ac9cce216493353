<!-- Counts words and lines side by side, and publishes the counts if there are enough. -->
<workflow-app xmlns="uri:oozie:workflow:1.0" name="wordcount">
  <global>
    <name-node>${nameNode}</name-node>
  </global>

  <start to="stage"/>

  <action name="stage">
    <fs>
      <copy source="${wf:appPath()}/input" target="${base}/input" overwrite="true"/>
    </fs>
    <ok to="count"/>
    <error to="failed"/>
  </action>

  <fork name="count">
    <path start="words"/>
    <path start="lines"/>
  </fork>

  <!-- The first attempt dies half-way. The second would refuse the output that it
       left, as a MapReduce job would, had prepare not deleted it. -->
  <action name="words" retry-max="1" retry-interval="0">
    <shell xmlns="uri:oozie:shell-action:1.0">
      <prepare>
        <delete path="${base}/work/words"/>
        <mkdir path="${base}/work/words"/>
      </prepare>
      <exec>words.sh</exec>
      <argument>${base}/work/words</argument>
      <file>bin/words.sh</file>
      <file>bin/put.sh</file>
      <file>${base}/input</file>
      <capture-output/>
    </shell>
    <ok to="counted"/>
    <error to="failed"/>
  </action>

  <action name="lines">
    <shell xmlns="uri:oozie:shell-action:1.0">
      <prepare>
        <delete path="${base}/work/lines"/>
        <mkdir path="${base}/work/lines"/>
      </prepare>
      <exec>lines.sh</exec>
      <argument>${base}/work/lines</argument>
      <file>bin/lines.sh</file>
      <file>bin/put.sh</file>
      <file>${base}/input</file>
    </shell>
    <ok to="counted"/>
    <error to="failed"/>
  </action>

  <join name="counted" to="enough"/>

  <decision name="enough">
    <switch>
      <case to="publish">${wf:actionData('words')['total'] ge minimumWords + 0}</case>
      <default to="too-few"/>
    </switch>
  </decision>

  <action name="publish">
    <fs>
      <delete path="${base}/result"/>
      <move source="${base}/work" target="${base}/result"/>
      <touchz path="${base}/result/_SUCCESS"/>
    </fs>
    <ok to="end"/>
    <error to="failed"/>
  </action>

  <kill name="too-few">
    <message>Only ${wf:actionData('words')['total']} words, and ${minimumWords} are needed</message>
  </kill>
  <kill name="failed">
    <message>${wf:lastErrorNode()}: ${wf:errorMessage(wf:lastErrorNode())}</message>
  </kill>
  <end name="end"/>
</workflow-app>

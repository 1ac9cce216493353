<workflow-app xmlns="uri:oozie:workflow:0.5" name="load">
  <start to="spark"/>
  <action name="spark">
    <spark xmlns="uri:oozie:spark-action:0.2">
      <prepare>
        <delete path="hcat://metastore:9083/logs/clicks/hour=${hour}"/>
        <mkdir path="hcat://metastore:9083/logs/clicks/hour=${hour};region=all"/>
      </prepare>
      <master>yarn</master><name>load</name><jar>load.jar</jar>
    </spark>
    <ok to="tidy"/>
    <error to="fail"/>
  </action>
  <action name="tidy">
    <fs><delete path="hcat://metastore:9083/logs/scratch"/><delete path="file:///tmp/howdah-etl"/></fs>
    <ok to="end"/>
    <error to="fail"/>
  </action>
  <kill name="fail"><message>load failed</message></kill>
  <end name="end"/>
</workflow-app>

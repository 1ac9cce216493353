<?xml version="1.0"?>
<!-- Laid over the site files for the standby NameNode only. Its peer, port 8022, is never started. -->
<configuration>
  <property><name>fs.defaultFS</name><value>hdfs://standby</value></property>
  <property><name>hadoop.tmp.dir</name><value>@STATE@/standby</value></property>
  <property><name>dfs.nameservices</name><value>standby</value></property>
  <property><name>dfs.ha.namenodes.standby</name><value>self,peer</value></property>
  <property><name>dfs.ha.namenode.id</name><value>self</value></property>
  <property><name>dfs.ha.log-roll.period</name><value>-1</value></property>
  <property><name>dfs.ha.standby.checkpoints</name><value>false</value></property>
  <property><name>dfs.namenode.shared.edits.dir</name><value>file://@STATE@/standby/edits</value></property>
  <property><name>dfs.namenode.rpc-address.standby.self</name><value>localhost:8021</value></property>
  <property><name>dfs.namenode.http-address.standby.self</name><value>localhost:9871</value></property>
  <property><name>dfs.namenode.rpc-address.standby.peer</name><value>localhost:8022</value></property>
  <property><name>dfs.namenode.http-address.standby.peer</name><value>localhost:9872</value></property>
</configuration>

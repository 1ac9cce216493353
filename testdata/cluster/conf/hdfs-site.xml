<?xml version="1.0"?>
<configuration>
  <property><name>dfs.replication</name><value>1</value></property>
  <property><name>dfs.namenode.http-address</name><value>localhost:9870</value></property>
  <property><name>dfs.datanode.address</name><value>localhost:9866</value></property>
  <property><name>dfs.datanode.ipc.address</name><value>localhost:9867</value></property>
  <property><name>dfs.datanode.http.address</name><value>localhost:9864</value></property>
  <property><name>dfs.datanode.hostname</name><value>localhost</value></property>
  <property><name>dfs.namenode.safemode.extension</name><value>0</value></property>
  <property><name>dfs.datanode.data.dir</name><value>[DISK]file://@STATE@/tmp/dfs/data,[ARCHIVE]file://@STATE@/tmp/dfs/archive</value></property>
  <!-- One DataNode takes all ordinary blocks, so it must never be passed over for being busier than the rest. -->
  <property><name>dfs.namenode.redundancy.considerLoad</name><value>false</value></property>
</configuration>

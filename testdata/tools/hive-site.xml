<?xml version="1.0"?>
<configuration>
  <property><name>hive.metastore.uris</name><value>thrift://localhost:9083</value></property>
  <property><name>hive.server2.thrift.bind.host</name><value>localhost</value></property>
  <property><name>hive.server2.webui.port</name><value>0</value></property>
  <property><name>hive.server2.enable.doAs</name><value>false</value></property>
</configuration>

<?xml version="1.0"?>
<!-- The second YARN cluster, for tests that break one: these go over yarn-site.xml. -->
<configuration>
  <property><name>hadoop.tmp.dir</name><value>@STATE@/ha/tmp</value></property>
  <property><name>yarn.resourcemanager.ha.enabled</name><value>true</value></property>
  <property><name>yarn.resourcemanager.ha.automatic-failover.enabled</name><value>false</value></property>
  <property><name>yarn.resourcemanager.cluster-id</name><value>ha</value></property>
  <property><name>yarn.resourcemanager.ha.rm-ids</name><value>rm1,rm2</value></property>
  <property><name>yarn.resourcemanager.hostname.rm1</name><value>localhost</value></property>
  <property><name>yarn.resourcemanager.scheduler.address.rm1</name><value>localhost:8130</value></property>
  <property><name>yarn.resourcemanager.resource-tracker.address.rm1</name><value>localhost:8131</value></property>
  <property><name>yarn.resourcemanager.address.rm1</name><value>localhost:8132</value></property>
  <property><name>yarn.resourcemanager.admin.address.rm1</name><value>localhost:8133</value></property>
  <property><name>yarn.resourcemanager.webapp.address.rm1</name><value>localhost:8188</value></property>
  <property><name>yarn.resourcemanager.hostname.rm2</name><value>localhost</value></property>
  <property><name>yarn.resourcemanager.scheduler.address.rm2</name><value>localhost:8230</value></property>
  <property><name>yarn.resourcemanager.resource-tracker.address.rm2</name><value>localhost:8231</value></property>
  <property><name>yarn.resourcemanager.address.rm2</name><value>localhost:8232</value></property>
  <property><name>yarn.resourcemanager.admin.address.rm2</name><value>localhost:8233</value></property>
  <property><name>yarn.resourcemanager.webapp.address.rm2</name><value>localhost:8288</value></property>
  <property><name>yarn.nodemanager.webapp.address</name><value>localhost:8142</value></property>
  <property><name>yarn.nodemanager.localizer.address</name><value>localhost:8140</value></property>
  <property><name>yarn.nodemanager.log-dirs</name><value>@STATE@/ha/container-logs</value></property>
  <property><name>yarn.log-aggregation-enable</name><value>false</value></property>
  <property><name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name><value>200</value></property>
  <!-- Only an application's own ACLs admit others to it. -->
  <property><name>yarn.acl.enable</name><value>true</value></property>
  <property><name>yarn.admin.acl</name><value>@USER@</value></property>
  <property><name>yarn.scheduler.capacity.root.acl_administer_queue</name><value>@USER@</value></property>
  <!-- A silent node or master is given up soon, and the key of masters' tokens changes as often as that allows. -->
  <property><name>yarn.nm.liveness-monitor.expiry-interval-ms</name><value>10000</value></property>
  <property><name>yarn.am.liveness-monitor.expiry-interval-ms</name><value>8000</value></property>
  <property><name>yarn.resourcemanager.am-rm-tokens.master-key-rolling-interval-secs</name><value>25</value></property>
</configuration>

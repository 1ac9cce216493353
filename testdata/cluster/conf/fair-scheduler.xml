<?xml version="1.0"?>
<allocations>
  <queue name="default"/>
  <queue name="teams">
    <queue name="etl"><maxResources>4096 mb, 4 vcores</maxResources><maxAMShare>0.5</maxAMShare></queue>
  </queue>
</allocations>

<?xml version="1.0"?>
<server-config version="6">
  <wan-server value="false"/>
  <owner-less value="true"/>
  <min-start-game-players value="3"/>
  <start-game-counter value="2"/>
  <voting-timeout value="2"/>
  <firewalled-server value="false"/>
  <ipv6-connection value="false"/>
</server-config>

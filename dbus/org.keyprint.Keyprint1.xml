<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
 "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<!-- docs/dbus.md explains each member. -->
<node>
  <interface name="org.keyprint.Keyprint1">
    <method name="Verify">
      <arg name="user" type="s" direction="in"/>
      <arg name="options" type="a{ss}" direction="in"/>
      <arg name="matched" type="b" direction="out"/>
      <arg name="enrolment" type="s" direction="out"/>
    </method>
    <method name="ReleaseKey">
      <arg name="user" type="s" direction="in"/>
      <arg name="purpose" type="s" direction="in"/>
      <arg name="options" type="a{ss}" direction="in"/>
      <arg name="matched" type="b" direction="out"/>
      <arg name="enrolment" type="s" direction="out"/>
      <arg name="key" type="ay" direction="out"/>
    </method>
    <method name="Enroll">
      <arg name="user" type="s" direction="in"/>
      <arg name="trait" type="s" direction="in"/>
      <arg name="password" type="ay" direction="in"/>
      <arg name="options" type="a{ss}" direction="in"/>
      <arg name="enrolment" type="(ssssssxs)" direction="out"/>
    </method>
    <method name="List">
      <arg name="user" type="s" direction="in"/>
      <arg name="enrolments" type="a(ssssssxs)" direction="out"/>
    </method>
    <method name="Remove">
      <arg name="user" type="s" direction="in"/>
      <arg name="which" type="s" direction="in"/>
      <arg name="removed" type="as" direction="out"/>
    </method>
    <method name="ResetFailures">
      <arg name="user" type="s" direction="in"/>
      <arg name="password" type="ay" direction="in"/>
    </method>
    <method name="Check">
      <arg name="user" type="s" direction="in"/>
      <arg name="checks" type="a(sbs)" direction="out"/>
    </method>
    <method name="Cancel"/>
    <signal name="Progress">
      <arg name="code" type="s"/>
      <arg name="text" type="s"/>
      <arg name="done" type="u"/>
      <arg name="total" type="u"/>
    </signal>
    <signal name="Preview">
      <arg name="width" type="u"/>
      <arg name="grey" type="ay"/>
    </signal>
  </interface>
  <interface name="org.freedesktop.DBus.Introspectable">
    <method name="Introspect">
      <arg name="xml" type="s" direction="out"/>
    </method>
  </interface>
  <interface name="org.freedesktop.DBus.Peer">
    <method name="Ping"/>
  </interface>
</node>

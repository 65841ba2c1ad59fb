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
    <method name="StorePassword">
      <arg name="user" type="s" direction="in"/>
      <arg name="password" type="ay" direction="in"/>
      <arg name="enable" type="b" direction="in"/>
    </method>
    <method name="Login">
      <arg name="user" type="s" direction="in"/>
      <arg name="options" type="a{ss}" direction="in"/>
      <arg name="matched" type="b" direction="out"/>
      <arg name="enrolment" type="s" direction="out"/>
      <arg name="password" type="ay" direction="out"/>
    </method>
    <method name="KeyringState">
      <arg name="user" type="s" direction="in"/>
      <arg name="state" type="s" direction="out"/>
    </method>
    <method name="ForgetPassword">
      <arg name="user" type="s" direction="in"/>
    </method>
    <method name="SealDisk">
      <arg name="uuid" type="s" direction="in"/>
      <arg name="device" type="s" direction="in"/>
      <arg name="user" type="s" direction="in"/>
      <arg name="pin" type="ay" direction="in"/>
      <arg name="token" type="ay" direction="out"/>
      <arg name="passphrase" type="ay" direction="out"/>
    </method>
    <method name="CommitDisk">
      <arg name="uuid" type="s" direction="in"/>
    </method>
    <method name="ListDisks">
      <arg name="disks" type="a(sssss)" direction="out"/>
    </method>
    <method name="DiskPassphrases">
      <arg name="uuid" type="s" direction="in"/>
      <arg name="passphrases" type="aay" direction="out"/>
    </method>
    <method name="TestDisk">
      <arg name="uuid" type="s" direction="in"/>
      <arg name="token" type="ay" direction="in"/>
      <arg name="options" type="a{ss}" direction="in"/>
      <arg name="matched" type="b" direction="out"/>
      <arg name="passphrase" type="ay" direction="out"/>
    </method>
    <method name="ForgetDisk">
      <arg name="uuid" type="s" direction="in"/>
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

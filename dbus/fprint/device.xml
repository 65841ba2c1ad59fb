<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
 "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <interface name="net.reactivated.Fprint.Device">
    <method name="ListEnrolledFingers"><arg name="username" type="s" direction="in"/><arg name="enrolled_fingers" type="as" direction="out"/></method>
    <method name="DeleteEnrolledFingers"><arg name="username" type="s" direction="in"/></method>
    <method name="DeleteEnrolledFingers2"/>
    <method name="DeleteEnrolledFinger"><arg name="finger_name" type="s" direction="in"/></method>
    <method name="Claim"><arg name="username" type="s" direction="in"/></method>
    <method name="Release"/>
    <method name="VerifyStart"><arg name="finger_name" type="s" direction="in"/></method>
    <method name="VerifyStop"/>
    <method name="EnrollStart"><arg name="finger_name" type="s" direction="in"/></method>
    <method name="EnrollStop"/>
    <signal name="VerifyFingerSelected"><arg name="finger_name" type="s"/></signal>
    <signal name="VerifyStatus"><arg name="result" type="s"/><arg name="done" type="b"/></signal>
    <signal name="EnrollStatus"><arg name="result" type="s"/><arg name="done" type="b"/></signal>
    <property name="name" type="s" access="read"/>
    <property name="num-enroll-stages" type="i" access="read"/>
    <property name="scan-type" type="s" access="read"/>
    <property name="finger-present" type="b" access="read"/>
    <property name="finger-needed" type="b" access="read"/>
  </interface>
  <interface name="org.freedesktop.DBus.Properties">
    <method name="Get"><arg name="interface" type="s" direction="in"/><arg name="name" type="s" direction="in"/><arg name="value" type="v" direction="out"/></method>
    <method name="GetAll"><arg name="interface" type="s" direction="in"/><arg name="values" type="a{sv}" direction="out"/></method>
    <method name="Set"><arg name="interface" type="s" direction="in"/><arg name="name" type="s" direction="in"/><arg name="value" type="v" direction="in"/></method>
    <signal name="PropertiesChanged"><arg name="interface" type="s"/><arg name="changed" type="a{sv}"/><arg name="invalidated" type="as"/></signal>
  </interface>
  <interface name="org.freedesktop.DBus.Introspectable">
    <method name="Introspect"><arg name="xml" type="s" direction="out"/></method>
  </interface>
</node>

#!/bin/sh
# dracut sources this before it mounts a root, which may be someone else's.
/usr/libexec/keyprint/keyprint-boot close || :

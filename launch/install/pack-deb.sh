#!/bin/sh
# Usage: pack-deb.sh WORK OUTPUT MAINTAINER
# Packs the files installed under WORK/root into a Debian package in the directory OUTPUT.
set -eu
umask 022

output=$(realpath "$2")
maintainer=$3
cd "$1"

program=root/usr/bin/terapipe
version=$("$program" --version | cut -d ' ' -f 2)
strip --remove-section=.comment "$program"
gzip -9n root/usr/share/man/man1/terapipe.1

# dpkg-shlibdeps works only in what looks like a source package.
mkdir debian root/DEBIAN
: >debian/control
libraries=$(dpkg-shlibdeps -O "$program")

cat >root/DEBIAN/control <<CONTROL
Package: terapipe
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk root/usr | cut -f 1)
Depends: ${libraries#shlibs:Depends=}
Section: utils
Priority: optional
Description: sort and count files of any size
 Sorts lines, CSV rows and fixed records by TeraSort's method, on one machine
 or many, with the command lines of GNU sort and of Hadoop's example programs.
CONTROL
(cd root && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)

dpkg-deb --root-owner-group --build root "$output"

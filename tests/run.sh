#!/bin/sh
# Installs what the tests need on Debian or Ubuntu, and runs them all. Arguments go to make.
set -eu
cd "$(dirname "$0")/.."

launch/packages.sh build test
exec make test "$@"

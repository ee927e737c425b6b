#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing for each purpose named.
set -eu

packages_for() {
    case $1 in
    build)
        echo gcc libc6-dev make pkg-config libczmq-dev libzmq3-dev libmsgpack-dev libisal-dev \
            libzstd-dev liblz4-dev libxxhash-dev
        ;;
    package)
        echo dpkg-dev
        ;;
    test)
        echo check python3-pytest python3-pytest-xdist python3-zmq python3-msgpack zsh zstd tabix \
            man-db groff-base dpkg-dev git procps iproute2 gdb valgrind
        ;;
    deploy)
        echo debootstrap docker.io iptables nftables slurmctld slurmd slurm-client munge
        ;;
    lint)
        echo clang-format clang-tidy shellcheck python3-flake8 python3-mypy
        ;;
    *)
        echo "usage: $0 build|package|test|deploy|lint..." >&2
        exit 2
        ;;
    esac
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

missing=
for purpose; do
    wanted=$(packages_for "$purpose")
    for package in $wanted; do
        dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
            grep -qx installed || missing="$missing $package"
    done
done
[ -n "$missing" ] || exit 0

echo "Installing$missing"
as_root apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing

#!/bin/sh
# Usage: prepare.sh CACHE
# Installs what the deployment tests need, and leaves Compose and a base image in CACHE.
set -eu
cache=${1:?usage: prepare.sh CACHE}
packages=$(dirname "$0")/../../launch/packages.sh

if [ "$(id -u)" != 0 ]; then
    echo "$0: the deployment tests make namespaces, so they must run as root" >&2
    exit 2
fi

# The test's engine has no network, so its base image holds what the Dockerfile would install.
make_base_image() {
    suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $suite" | head -n 1)
    if [ -z "$mirror" ]; then
        echo "$0: apt knows no mirror of $suite: run apt-get update" >&2
        exit 2
    fi

    root=$(mktemp -d "$cache/base.XXXXXX")
    trap 'rm -rf --one-file-system "$root"' EXIT
    chmod 755 "$root"
    unshare --mount debootstrap --variant=minbase "$suite" "$root" "$mirror"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/no-sync"
    cp "$packages" "$root/tmp"
    chroot "$root" /tmp/packages.sh build package
    chroot "$root" sh -c 'apt-get clean && rm -r /tmp/packages.sh /var/lib/apt/lists/*'
    tar -C "$root" -cf "$cache/base.tar.new" .
    mv "$cache/base.tar.new" "$1"
}

mkdir -p "$cache"
"$packages" test deploy

if [ ! -d "$cache/compose" ]; then
    micromamba create --yes --quiet --prefix "$cache/compose" --override-channels \
        --channel conda-forge docker-compose
fi
[ -f "$cache/base.tar" ] || make_base_image "$cache/base.tar"

#!/bin/sh
# Installs those of the named Debian or Ubuntu packages that are missing. With none missing it needs no network or root.
set -eu
if ! command -v apt-get >/dev/null; then
  echo "This system has no apt, so nothing is installed. If the build fails, install the equivalents of: $*" >&2
  exit 0
fi

missing=
for package in "$@"; do
  # A program such as cmake may have come from elsewhere.
  command -v "$package" >/dev/null ||
    dpkg-query --show --showformat '${Status}\n' "$package" 2>/dev/null | grep -q ' installed$' ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" -ne 0 ]; then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run: apt-get install$missing" >&2
    exit 1
  fi
  sudo=sudo
fi
echo "Installing:$missing"
# One unreachable third-party source should not stop the rest.
$sudo apt-get update --quiet=2 || true
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet=2 --no-install-recommends --no-remove $missing

#!/usr/bin/env bash
# Installs the lab, and what the trials of the printed fixes need beside it.
set -euo pipefail
# shellcheck source=tools/lab/common.sh
. "$(dirname "$0")/../common.sh"

"$source/install.sh"
debian "${java_packages[@]}" ruby ruby-activesupport ruby-redis

# Installing nginx's package would start it, so the package is only unpacked.
if [[ ! -d $home/nginx ]]; then
	debian libpcre2-8-0 libssl3 zlib1g
	work=$(mktemp -d "$home/unpacking.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	(cd "$work" && apt-get -qq download nginx)
	dpkg -x "$work"/*.deb "$work/package"
	mv "$work/package" "$home/nginx"
fi

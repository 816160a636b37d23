#!/usr/bin/env bash
# Installs the lab, and what the trials of the printed fixes need beside it.
set -euo pipefail
# shellcheck source=tools/lab/common.sh
. "$(dirname "$0")/../common.sh"

"$source/install.sh"
debian "${java_packages[@]}" ruby ruby-activesupport ruby-redis

# Installing these packages would start their services, so they are only unpacked.
debian libpcre2-8-0 libssl3 zlib1g liblua5.3-0 libopentracing-c-wrapper0 libnftables1 libedit2
work=$(mktemp -d "$home/unpacking.XXXXXX")
trap 'rm -rf "$work"' EXIT
for package in nginx haproxy nftables; do
	[[ -d $home/$package ]] && continue
	(cd "$work" && apt-get -qq download "$package")
	dpkg -x "$work/$package"_*.deb "$work/$package"
	mv "$work/$package" "$home/$package"
done

#!/usr/bin/env bash
# Runs watching and the cures on each supported server, and prints a table of the results.
# The servers come from conda-forge, into a folder of their own so that other tests never pick them up;
# MariaDB is the system's. Written for bash 3.2, which macOS ships.
set -euo pipefail
cd "$(dirname "$0")/.."

case $(uname) in
Darwin) cache=$HOME/Library/Caches ;;
*) cache=${XDG_CACHE_HOME:-$HOME/.cache} ;;
esac

# conda prints the path of the program $2 of the package $1, which it installs if need be.
conda() {
	local shared=$cache/cachetriage/tools/${1/=/-} prefix=$cache/cachetriage/compat/${1/=/-}
	if [[ -x $shared/bin/$2 ]]; then
		prefix=$shared
	elif [[ ! -x $prefix/bin/$2 ]]; then
		command -v micromamba >/dev/null || { echo "make compat needs micromamba, to install $1" >&2 && exit 1; }
		echo "Installing $1 from conda-forge into $prefix" >&2
		rm -rf "$prefix"
		micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$1" >&2 || { rm -rf "$prefix" && exit 1; }
	fi
	echo "$prefix/bin/$2"
}

redis6=$(conda redis-server=6.2.6 redis-server)
redis7=$(conda redis-server=7.4.7 redis-server)
redis8=$(conda redis-server=8.8.0 redis-server)
valkey=$(conda valkey-server=9.1.0 valkey-server)
mysql57=$(conda mysql=5.7.20 mysqld)
mysql80=$(conda mysql-server=8.0.33 mysqld)
mysql84=$(conda mysql-server=8.4.2 mysqld)
mysql9=$(conda mysql-server=9.6.0 mysqld)
mariadb=$(scripts/need.sh mariadb)

exec go test -tags compat -count 1 -timeout 20m -v -run '^TestCompat$' ./e2e -args \
	-pair "$redis6,$mysql57" -pair "$redis6,$mysql80" -pair "$redis7,$mariadb" -pair "$redis8,$mysql84" -pair "$valkey,$mysql9"

#!/usr/bin/env bash
# Makes sure that programs are installed, and prints the path of each.
#
#   scripts/need.sh redis sql
#
# Names: redis, sql (MySQL or MariaDB), mysql, mariadb, kvrocks, prometheus, ps, golangci-lint, nfpm.
# A program is taken from PATH or the cache folder. Otherwise it is installed: from conda-forge into the
# cache folder if micromamba is there, or else with apt or brew, which a terminal is asked about first.
# Prometheus is unpacked from apt's package where there is one.
# Written for bash 3.2, which macOS ships.
set -euo pipefail

readonly lint_version=2.12.2 nfpm_version=2.45.2

# The same folder as Go's os.UserCacheDir, where internal/testbed looks.
case $(uname) in
Darwin) cache=$HOME/Library/Caches ;;
*) cache=${XDG_CACHE_HOME:-$HOME/.cache} ;;
esac
readonly tools=$cache/cachetriage/tools

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

# installed lists the programs with the given names, from the places that internal/testbed searches.
installed() {
	local dirs dir name prefix
	IFS=: read -ra dirs <<<"$PATH:/usr/sbin:/usr/local/sbin:/usr/libexec"
	for prefix in /opt/homebrew /usr/local /home/linuxbrew/.linuxbrew; do
		dirs+=("$prefix"/{,opt/mysql@8.4/,opt/mysql/,opt/mariadb/}bin)
	done
	for dir in "${dirs[@]}" "$tools"/*/bin; do
		for name; do
			if [[ $dir == /* && -f $dir/$name && -x $dir/$name ]]; then echo "$dir/$name"; fi
		done
	done
}

# fits says whether the program $2 is what the name $1 asks for. MariaDB also calls itself mysqld.
fits() {
	local version
	case $1 in
	sql | mysql | mariadb) version=$("$2" --no-defaults --version 2>/dev/null) || return ;;
	redis | golangci-lint) version=$("$2" --version 2>/dev/null) || return ;;
	esac
	case $1 in
	# Before 6.2, Redis has no ACL rules for channels and cannot track keys as the tests do.
	redis) [[ ! $version =~ \ v=([0-5]\.|6\.0\.) ]] ;;
	mysql) [[ $version != *" Ver "*MariaDB* ]] ;;
	mariadb) [[ $version == *" Ver "*MariaDB* ]] ;;
	# conda-forge's build does not know its version, but its folder does.
	golangci-lint) [[ $version == *"version $lint_version "* || $2 == "$tools/golangci-lint-$lint_version/"* ]] ;;
	esac
}

locate() {
	local program
	while IFS= read -r program; do
		if [[ -n $program ]] && have "$program" && fits "$1" "$program"; then
			echo "$program"
			return
		fi
	done <<<"$(
		case $1 in
		redis) echo "${CACHETRIAGE_TEST_REDIS:-}" && installed redis-server valkey-server ;;
		sql | mysql | mariadb) echo "${CACHETRIAGE_TEST_MYSQL:-}" && installed mysqld mariadbd ;;
		*) installed "$1" ;;
		esac
	)"
	return 1
}

# packages sets what provides a name in each package manager; empty where it has none.
# The apt packages are those that start no system service.
packages() {
	conda='' apt='' brew=''
	case $1 in
	redis) conda=redis-server=8.8.0 apt=redis-tools brew=redis ;;
	sql) conda=mysql-server=8.4.2 apt='mariadb-server-core mariadb-client-core' brew=mariadb ;;
	mysql) conda=mysql-server=8.4.2 brew=mysql@8.4 ;;
	mariadb) apt='mariadb-server-core mariadb-client-core' brew=mariadb ;;
	kvrocks) conda=kvrocks=2.14.0 ;;
	prometheus) conda=prometheus=2.34.0 brew=prometheus ;;
	ps) apt=procps ;;
	golangci-lint) conda=golangci-lint=$lint_version ;;
	nfpm) ;;
	*) say "need.sh: unknown name '$1'; the names are at the top of $0" && exit 2 ;;
	esac
}

agreed() {
	local answer
	if [[ ! -t 0 ]]; then
		say "Running: $*"
		return
	fi
	read -rp "Run '$*'? [y/N] " answer && [[ $answer == [yY]* ]]
}

with_conda() {
	local prefix=$tools/${1/=/-}
	say "Installing $1 from conda-forge into $prefix"
	# The folder is ours alone, and an interrupted install leaves one that micromamba refuses.
	rm -rf "$prefix"
	micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$1" >&2 || { rm -rf "$prefix" && false; }
}

# apt_name prints a package's name here. Ubuntu 22.04 has only mariadb-server-core-10.6 and the like.
apt_name() {
	local found
	found=$(apt-cache search --names-only "^$1(-[0-9.]+)?\$" | awk -v name="$1" 'index($1, name) == 1 { print $1 }' | sort | head -1)
	echo "${found:-$1}"
}

with_apt() {
	local as_root=(env DEBIAN_FRONTEND=noninteractive) names=() package
	if ((EUID != 0)); then
		have sudo || { say "Installing needs root, and there is no sudo. As root, run: apt-get install $*" && return 1; }
		as_root=(sudo "${as_root[@]}")
	fi
	agreed apt-get install "$@" || return
	"${as_root[@]}" apt-get -qq update >&2 || say "apt-get update failed; trying the package lists as they are"
	for package; do names+=("$(apt_name "$package")"); done
	# MariaDB's packages conflict with MySQL's, which apt would otherwise remove to make room.
	"${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=120 install --yes --no-remove --no-install-recommends "${names[@]}" >/dev/null || return
	if [[ " $* " == *" redis-tools "* ]]; then
		# One program is both the checker and the server; the package that adds the second name also starts a service.
		mkdir -p "$tools/redis-tools/bin"
		ln -sf /usr/bin/redis-check-rdb "$tools/redis-tools/bin/redis-server"
	fi
}

# unpack_apt takes one program out of the package of its name, which would start a service if it were installed.
unpack_apt() (
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	say "Unpacking $1 from apt into $tools"
	cd "$scratch" || exit
	if ! apt-get -qq download "$1" 2>/dev/null; then
		# The system's package lists are stale, or absent as in a container. Lists of our own need no root.
		own_lists=(-o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch")
		mkdir -p lists/partial
		apt-get -qq "${own_lists[@]}" update >&2 || true
		apt-get -qq "${own_lists[@]}" download "$1" >&2 || exit
	fi
	dpkg-deb --extract ./*.deb . && mkdir -p "$tools/$1-apt/bin" && mv "usr/bin/$1" "$tools/$1-apt/bin/"
)

with_brew() { agreed brew install "$@" && brew install "$@" >&2; }

with_go() {
	say "Building $1 $2 into $tools"
	GOBIN=$tools/$1-$2/bin go install "$3/cmd/$1@v$2"
}

missing=()
for name; do
	packages "$name"
	locate "$name" >/dev/null || missing+=("$name")
done

# A failed install is not final: the next way is tried, and what is still missing is named at the end.
from_apt='' from_brew=''
for name in ${missing[@]+"${missing[@]}"}; do
	packages "$name"
	if [[ $name == prometheus ]] && have apt-get && unpack_apt "$name"; then
		continue
	elif [[ -n $conda ]] && have micromamba && with_conda "$conda"; then
		continue
	elif [[ $name == golangci-lint ]]; then
		with_go "$name" "$lint_version" github.com/golangci/golangci-lint/v2 || true
	elif [[ $name == nfpm ]]; then
		with_go "$name" "$nfpm_version" github.com/goreleaser/nfpm/v2 || true
	elif [[ -n $apt ]] && have apt-get; then
		from_apt+=" $apt"
	elif [[ -n $brew ]] && have brew; then
		from_brew+=" $brew"
	fi
done
# shellcheck disable=SC2086 # the lists are meant to split
{
	[[ -z $from_apt ]] || with_apt $from_apt || true
	[[ -z $from_brew ]] || with_brew $from_brew || true
}

status=0
for name; do
	locate "$name" && continue
	packages "$name"
	what=$name
	[[ $name != redis ]] || what='Redis 6.2 or later'
	say "$what is not installed. Put it on PATH${conda:+, or install micromamba (which fetches $conda)}, and run this again."
	status=1
done
exit $status

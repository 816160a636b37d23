#!/usr/bin/env bash
# Builds the release files into dist/: an archive for each platform, a .deb for each Linux one, and checksums.
#
# The version is what the go command stamps from git: the tag, or else the commit. Outside a git
# checkout, set VERSION. PLATFORMS narrows the list, as in PLATFORMS=linux/amd64.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}
readonly stage=dist/stage
nfpm=$(scripts/need.sh nfpm)

build() {
	CGO_ENABLED=0 go build -trimpath -buildvcs=auto -o "$1" \
		-ldflags "-s -w ${VERSION:+-X github.com/cachetriage/cachetriage/internal/cli.version=$VERSION}" .
}

rm -rf dist
mkdir -p "$stage/completions"
trap 'rm -rf "$stage"' EXIT

build "$stage/native"
version=$("$stage/native" --version)
version=${version#cachetriage }
if [[ $version != v[0-9]* ]]; then
	echo "dist.sh: '$version' is not a version; build in a git clone, or run: make dist VERSION=v1.2.3" >&2
	exit 1
fi
for shell in bash zsh fish; do
	"$stage/native" completion "$shell" >"$stage/completions/cachetriage.$shell"
done
cp -R README.md README.zh-CN.md CHANGELOG.md docs contrib "$stage"

for platform in $platforms; do
	os=${platform%/*} arch=${platform#*/}
	name=cachetriage_${version#v}_${os}_$arch
	echo "Building $name" >&2
	GOOS=$os GOARCH=$arch build "$stage/cachetriage"
	mkdir "$stage/$name"
	cp -R "$stage"/{cachetriage,completions,README.md,README.zh-CN.md,CHANGELOG.md,docs,contrib} "$stage/$name"
	# COPYFILE_DISABLE keeps macOS's tar from adding its ._ files.
	COPYFILE_DISABLE=1 tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
	if [[ $os == linux ]]; then
		VERSION=$version ARCH=$arch "$nfpm" package --config packaging/nfpm.yaml --packager deb --target "dist/$name.deb" >/dev/null
	fi
done

cd dist
if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
"${sum[@]}" cachetriage_* >SHA256SUMS
cd ..
cat dist/SHA256SUMS

# The .deb that scripts/dist.sh builds. It starts no service.
name: cachetriage
version: ${VERSION}
arch: ${ARCH}
section: admin
priority: optional
maintainer: cachetriage
description: |
  name and cure the faults of a Redis cache in front of MySQL
  A terminal dashboard that tells cache penetration, breakdown and avalanche
  apart, names the key and the query, and offers the cure.
umask: 0o022
contents:
  - src: dist/stage/cachetriage
    dst: /usr/bin/cachetriage
    file_info: {mode: 0o755}
  - src: dist/stage/completions/cachetriage.bash
    dst: /usr/share/bash-completion/completions/cachetriage
  - src: dist/stage/completions/cachetriage.zsh
    dst: /usr/share/zsh/vendor-completions/_cachetriage
  - src: dist/stage/completions/cachetriage.fish
    dst: /usr/share/fish/vendor_completions.d/cachetriage.fish
  - src: README.md
    dst: /usr/share/doc/cachetriage/README.md
  - src: README.zh-CN.md
    dst: /usr/share/doc/cachetriage/README.zh-CN.md
  - src: CHANGELOG.md
    dst: /usr/share/doc/cachetriage/CHANGELOG.md
  - src: docs
    dst: /usr/share/doc/cachetriage/docs
    type: tree
  - src: contrib
    dst: /usr/share/doc/cachetriage/contrib
    type: tree

version: "2"

run:
  timeout: 10m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - makezero
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^detect/
      - linters: [forbidigo, depguard]
        path: _test\.go$

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # The defaults, less the rewrites that are a matter of taste.
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1001, -QF1003, -QF1008]
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: detect has no clock, so that a recording replays to the same verdicts; use the sample's time
    depguard:
      # Imports point one way. A row gives some packages, and those of ours that they may import. Tests and tools/ may import any,
      # and no row allows tools/. A name with * stands for what the same name with & is beside; $ ends a path that takes in no subpackage.
      rules:
        main:
          list-mode: lax
          files: ["${config-path}/main.go", "${config-path}/internal/cli/**"]
          deny: &offline
            - &ours {pkg: github.com/cachetriage/cachetriage, desc: "imports point one way; the table is in .golangci.yml"}
            - &redis {pkg: github.com/redis, desc: this package never touches a server}
            - &mysql {pkg: github.com/go-sql-driver, desc: this package never touches a server}
          allow:
            - &shared github.com/cachetriage/cachetriage/internal/shared/
            - &watch github.com/cachetriage/cachetriage/internal/watch/
            - &show github.com/cachetriage/cachetriage/internal/show/
            - &act github.com/cachetriage/cachetriage/internal/act/
            - &themes github.com/cachetriage/cachetriage/themes
            - &demo github.com/cachetriage/cachetriage/internal/demo
            - github.com/cachetriage/cachetriage/internal/session
            - github.com/cachetriage/cachetriage/internal/cli
            - github.com/cachetriage/cachetriage/ui$
        session: {list-mode: lax, files: ["${config-path}/internal/session/**"],
          deny: &pure [*ours, *redis, *mysql, &terminal {pkg: github.com/charmbracelet, desc: this package knows no terminal}],
          allow: [*shared, *watch, *show, github.com/cachetriage/cachetriage/internal/act/mitigate$]}

        # Shared. The vocabulary is what of it needs no server.
        shared: {list-mode: lax, files: ["${config-path}/internal/shared/**"], deny: &headless [*ours, *terminal], allow: [*shared]}
        vocabulary: {list-mode: lax, files: ["${config-path}/internal/shared/{triage,keyname,sqltext,lists,crash,block,footprint,earlyterm}/**"], deny: *pure,
          allow: [&triage github.com/cachetriage/cachetriage/internal/shared/triage, &keyname github.com/cachetriage/cachetriage/internal/shared/keyname,
            &sqltext github.com/cachetriage/cachetriage/internal/shared/sqltext, &lists github.com/cachetriage/cachetriage/internal/shared/lists]}

        # Watching.
        collectors: {list-mode: lax, files: ["${config-path}/collectors/**"], deny: *headless,
          allow: [*shared, github.com/cachetriage/cachetriage/collectors/internal/]}
        watch: {list-mode: lax, files: ["${config-path}/internal/watch/**"], deny: *pure,
          allow: [*shared, *watch, &text github.com/cachetriage/cachetriage/internal/show/text, &collectors github.com/cachetriage/cachetriage/collectors$, github.com/cachetriage/cachetriage/detect$]}

        # The stages of detection: each imports only those above it.
        signal: {list-mode: lax, files: ["${config-path}/detect/internal/signal/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext]}
        profile: {list-mode: lax, files: ["${config-path}/detect/internal/profile/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, &signal github.com/cachetriage/cachetriage/detect/internal/signal]}
        observe: {list-mode: lax, files: ["${config-path}/detect/internal/observe/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, *signal, &profile github.com/cachetriage/cachetriage/detect/internal/profile]}
        rules: {list-mode: lax, files: ["${config-path}/detect/internal/rules/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, *signal, *profile, &observe github.com/cachetriage/cachetriage/detect/internal/observe]}
        attribute: {list-mode: lax, files: ["${config-path}/detect/internal/attribute/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, *signal, *profile, *observe, github.com/cachetriage/cachetriage/detect/internal/rules]}
        detect: {list-mode: lax, files: ["${config-path}/detect/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, github.com/cachetriage/cachetriage/detect/internal/]}

        # Showing.
        show: {list-mode: lax, files: ["${config-path}/internal/show/**"], deny: *offline,
          allow: [*triage, *keyname, *sqltext, *lists, &block github.com/cachetriage/cachetriage/internal/shared/block, *show]}
        ui: {list-mode: lax, files: ["${config-path}/{ui,themes}/**"], deny: *offline,
          allow: [*triage, *sqltext, *lists, *keyname, *text, *themes, &drawing github.com/cachetriage/cachetriage/ui/internal/]}
        drawing: {list-mode: lax, files: ["${config-path}/ui/internal/**", "!${config-path}/ui/internal/{dialog,grid}/**"],
          deny: [*terminal, {pkg: os, desc: drawing waits for nothing}, {pkg: net, desc: drawing waits for nothing}]}

        # Acting.
        act: {list-mode: lax, files: ["${config-path}/internal/act/**"], deny: *headless,
          allow: [*shared, *act, *collectors, github.com/cachetriage/cachetriage/internal/watch/accesslog]}
        recipes: {list-mode: lax, files: ["${config-path}/internal/act/recipes/**"], deny: *headless,
          allow: [*keyname, *block, github.com/cachetriage/cachetriage/internal/shared/stats]}
        demo: {list-mode: lax, files: ["${config-path}/internal/demo/**", "${config-path}/internal/testbed/*.go"], deny: *headless,
          allow: [*triage, github.com/cachetriage/cachetriage/internal/act/recipes, github.com/cachetriage/cachetriage/internal/testbed$]}

        # A package outside all these groups imports nothing of ours.
        strays:
          list-mode: lax
          deny: *offline
          files:
            - $all
            - "!${config-path}/main.go"
            - "!${config-path}/{collectors,detect,ui,themes,tools,e2e}/**"
            - "!${config-path}/internal/{cli,session,shared,watch,show,act,demo,testbed}/**"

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
        cli:
          list-mode: lax
          files: ["${config-path}/internal/cli/**"]
          deny: &offline
            - &ours {pkg: github.com/cachetriage/cachetriage, desc: "imports point one way; the table is in .golangci.yml"}
            - &redis {pkg: github.com/redis, desc: this package never touches a server}
            - &mysql {pkg: github.com/go-sql-driver, desc: this package never touches a server}
          allow:
            - &triage github.com/cachetriage/cachetriage/internal/triage
            - &text github.com/cachetriage/cachetriage/internal/text
            - &keyname github.com/cachetriage/cachetriage/internal/keyname
            - &sqltext github.com/cachetriage/cachetriage/internal/sqltext
            - &grants github.com/cachetriage/cachetriage/internal/grants
            - &footprint github.com/cachetriage/cachetriage/internal/footprint
            - &keyspace github.com/cachetriage/cachetriage/internal/keyspace
            - &page github.com/cachetriage/cachetriage/internal/page
            - &conn github.com/cachetriage/cachetriage/internal/conn
            - &config github.com/cachetriage/cachetriage/internal/config
            - &spelling github.com/cachetriage/cachetriage/internal/spelling
            - &nullmarker github.com/cachetriage/cachetriage/internal/nullmarker
            - &lists github.com/cachetriage/cachetriage/internal/lists
            - &summary github.com/cachetriage/cachetriage/internal/summary
            - &outage github.com/cachetriage/cachetriage/internal/outage
            - &recipes github.com/cachetriage/cachetriage/internal/recipes
            - &monitor github.com/cachetriage/cachetriage/internal/monitor
            - &session github.com/cachetriage/cachetriage/internal/session
            - &record github.com/cachetriage/cachetriage/internal/record
            - &replay github.com/cachetriage/cachetriage/internal/replay
            - &export github.com/cachetriage/cachetriage/internal/export
            - &report github.com/cachetriage/cachetriage/internal/report
            - &printout github.com/cachetriage/cachetriage/internal/printout
            - &audit github.com/cachetriage/cachetriage/internal/audit
            - &drill github.com/cachetriage/cachetriage/internal/drill
            - &demo github.com/cachetriage/cachetriage/internal/demo
            - &earlyterm github.com/cachetriage/cachetriage/internal/earlyterm
            - &mitigate github.com/cachetriage/cachetriage/internal/mitigate$
            - &ui github.com/cachetriage/cachetriage/ui$
            - &themes github.com/cachetriage/cachetriage/themes
        main: {list-mode: lax, files: ["${config-path}/main.go"], deny: *offline,
          allow: [&cli github.com/cachetriage/cachetriage/internal/cli]}

        # The stages of detection: each imports only those above it.
        signal: {list-mode: lax, files: ["${config-path}/detect/internal/signal/**"], deny: &pure [*ours, *redis, *mysql, &terminal {pkg: github.com/charmbracelet, desc: this package knows no terminal}],
          allow: [*triage, *keyname, *sqltext]}
        profile: {list-mode: lax, files: ["${config-path}/detect/internal/profile/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, &signal github.com/cachetriage/cachetriage/detect/internal/signal]}
        observe: {list-mode: lax, files: ["${config-path}/detect/internal/observe/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, *signal, &profile github.com/cachetriage/cachetriage/detect/internal/profile]}
        rules: {list-mode: lax, files: ["${config-path}/detect/internal/rules/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, *signal, *profile, &observe github.com/cachetriage/cachetriage/detect/internal/observe]}
        attribute: {list-mode: lax, files: ["${config-path}/detect/internal/attribute/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, *signal, *profile, *observe, &rules github.com/cachetriage/cachetriage/detect/internal/rules]}
        detect: {list-mode: lax, files: ["${config-path}/detect/**"], deny: *pure,
          allow: [*triage, *keyname, *sqltext, &stages github.com/cachetriage/cachetriage/detect/internal/]}

        # Watching.
        collectors: {list-mode: lax, files: ["${config-path}/collectors/*.go"], deny: &headless [*ours, *terminal],
          allow: [*triage, *conn, &sources github.com/cachetriage/cachetriage/collectors/internal/]}
        redis: {list-mode: lax, files: ["${config-path}/collectors/internal/redis/**"], deny: *headless,
          allow: [*triage, *keyname, *keyspace, *conn, &bounded github.com/cachetriage/cachetriage/collectors/internal/bounded, &source github.com/cachetriage/cachetriage/collectors/internal/source, &resp github.com/cachetriage/cachetriage/collectors/internal/resp, &stream github.com/cachetriage/cachetriage/collectors/internal/stream, &keylog github.com/cachetriage/cachetriage/collectors/internal/keylog]}
        mysql-and-probe: {list-mode: lax, files: ["${config-path}/collectors/internal/{mysql,probe}/**"], deny: *headless,
          allow: [*triage, *sqltext, *grants, *conn, *bounded, *source]}
        transport: {list-mode: lax, files: ["${config-path}/collectors/internal/{resp,stream}/**"], deny: *headless,
          allow: [*keyname, *conn, *source, *resp]}
        source: {list-mode: lax, files: ["${config-path}/collectors/internal/source/**"], deny: *headless,
          allow: [*triage, *conn, *bounded]}
        memory: {list-mode: lax, files: ["${config-path}/collectors/internal/{bounded,keylog,ring}/**"], deny: *pure,
          allow: [*triage, *keyname, *bounded, *source]}
        monitor: {list-mode: lax, files: ["${config-path}/internal/monitor/**"], deny: *pure,
          allow: [*triage, *conn, *footprint, &crash github.com/cachetriage/cachetriage/internal/crash, &accesslog github.com/cachetriage/cachetriage/internal/accesslog, &collectors github.com/cachetriage/cachetriage/collectors$, &detect github.com/cachetriage/cachetriage/detect$]}
        session: {list-mode: lax, files: ["${config-path}/internal/{session,replay}/**"], deny: *pure,
          allow: [*triage, *text, *config, *monitor, *accesslog, *record, *export, *mitigate]}

        # The screen and the other outputs.
        ui: {list-mode: lax, files: ["${config-path}/ui/*.go"], deny: *offline,
          allow: [*triage, *text, *themes, &drawing github.com/cachetriage/cachetriage/ui/internal/]}
        dialog: {list-mode: lax, files: ["${config-path}/ui/internal/{dialog,terminal}/**"], deny: *offline,
          allow: [*triage, *text, *themes, &grid github.com/cachetriage/cachetriage/ui/internal/grid, &pane github.com/cachetriage/cachetriage/ui/internal/pane]}
        pane: {list-mode: lax, files: ["${config-path}/ui/internal/{pane,chart}/**"], deny: [*ours, *redis, *mysql, *terminal, {pkg: os, desc: a pane waits for nothing}, {pkg: net, desc: a pane waits for nothing}],
          allow: [*triage, *text, *sqltext, *outage, *themes, *grid, &chart github.com/cachetriage/cachetriage/ui/internal/chart]}
        grid: {list-mode: lax, files: ["${config-path}/ui/internal/grid/**"], deny: *offline,
          allow: [*themes]}
        outputs: {list-mode: lax, files: ["${config-path}/internal/{record,export,report}/**"], deny: *offline,
          allow: [*triage, *text, *keyname, *sqltext, *lists, *summary]}
        printout: {list-mode: lax, files: ["${config-path}/internal/printout/**"], deny: *offline,
          allow: [*triage, *text, *lists, *audit, *drill]}

        # What acts on the servers.
        mitigate: {list-mode: lax, files: ["${config-path}/internal/mitigate/*.go"], deny: *headless,
          allow: [*triage, *config, *footprint, &cure github.com/cachetriage/cachetriage/internal/mitigate/cure$, &cures github.com/cachetriage/cachetriage/internal/mitigate/cures/]}
        cures: {list-mode: lax, files: ["${config-path}/internal/mitigate/cures/**", "!${config-path}/internal/mitigate/cures/{undo,jitter}/**"], deny: *headless,
          allow: [*triage, *keyname, *sqltext, *grants, *footprint, *keyspace, *page, *accesslog, *lists, *conn, *config, *recipes, *cure, &framework github.com/cachetriage/cachetriage/internal/mitigate/framework, &backfill github.com/cachetriage/cachetriage/internal/mitigate/backfill, &journal github.com/cachetriage/cachetriage/internal/mitigate/journal, &proof github.com/cachetriage/cachetriage/internal/mitigate/proof, &sqlpool github.com/cachetriage/cachetriage/internal/mitigate/sqlpool]}
        undo: {list-mode: lax, files: ["${config-path}/internal/mitigate/cures/undo/**"], deny: *headless,
          allow: [*triage, *keyname, *sqltext, *grants, *footprint, *keyspace, *page, *conn, *config, *recipes, *cure, *backfill, *journal, *proof, *sqlpool, &bloom github.com/cachetriage/cachetriage/internal/mitigate/cures/bloom, &trace github.com/cachetriage/cachetriage/internal/mitigate/cures/trace]}
        jitter: {list-mode: lax, files: ["${config-path}/internal/mitigate/cures/jitter/**"], deny: *headless,
          allow: [*triage, *keyname, *sqltext, *grants, *footprint, *keyspace, *page, *lists, *conn, *config, *recipes, *cure, *framework, *backfill, *journal, *proof, *sqlpool]}
        cure: {list-mode: lax, files: ["${config-path}/internal/mitigate/{cure,backfill}/**"], deny: *headless,
          allow: [*triage, *keyname, *sqltext, *footprint, *keyspace, *conn, *config, *cure, *journal, *proof, *sqlpool]}
        framework: {list-mode: lax, files: ["${config-path}/internal/mitigate/framework/**"], deny: *pure,
          allow: [*triage, *keyname, *recipes, *cure]}
        beneath-cures: {list-mode: lax, files: ["${config-path}/internal/mitigate/{journal,proof,sqlpool}/**"], deny: *headless,
          allow: [*triage, *keyname, *sqltext, *grants, *footprint, *keyspace, *conn]}
        checks: {list-mode: lax, files: ["${config-path}/internal/{audit,drill}/**"], deny: *headless,
          allow: [*triage, *keyname, *sqltext, *lists, *outage, *grants, *keyspace, *page, *conn, *config, *recipes]}
        demo: {list-mode: lax, files: ["${config-path}/internal/demo/**"], deny: *headless,
          allow: [*triage, *recipes, *demo, &testbed github.com/cachetriage/cachetriage/internal/testbed]}
        testbed: {list-mode: lax, files: ["${config-path}/internal/testbed/**"], deny: *headless,
          allow: [*testbed]}

        # The foundations.
        keyspace: {list-mode: lax, files: ["${config-path}/internal/{keyspace,grants}/**"], deny: *headless,
          allow: [*triage, *keyname, *footprint, *conn, *nullmarker]}
        config: {list-mode: lax, files: ["${config-path}/internal/config/**"], deny: *pure,
          allow: [*keyname, *sqltext, *conn, *spelling]}
        words: {list-mode: lax, files: ["${config-path}/internal/{triage,text,summary,outage,footprint,accesslog}/**"], deny: *offline,
          allow: [*triage, *keyname, *sqltext, *crash]}
        drivers: {list-mode: lax, files: ["${config-path}/internal/{conn,recipes}/**"], deny: *headless,
          allow: [*nullmarker]}
        # Every other package imports nothing of ours. That holds for a new one too, until it has a row and is named here.
        leaves:
          list-mode: lax
          deny: *offline
          files:
            - $all
            - "!${config-path}/main.go"
            - "!${config-path}/{detect,tools,e2e}/**"
            - "!${config-path}/{collectors,ui,internal/mitigate}/*.go"
            - "!${config-path}/collectors/internal/{redis,mysql,probe,resp,stream,source,bounded,keylog,ring}/**"
            - "!${config-path}/ui/internal/{dialog,terminal,pane,chart,grid}/**"
            - "!${config-path}/internal/mitigate/{cures,cure,framework,backfill,journal,proof,sqlpool}/**"
            - "!${config-path}/internal/{cli,monitor,session,replay,record,export,report,printout,audit,drill,demo,testbed}/**"
            - "!${config-path}/internal/{keyspace,grants,config,triage,text,summary,outage,footprint,accesslog,conn,recipes}/**"

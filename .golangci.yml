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
      - linters: [forbidigo]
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
      # Imports point one way. Each rule lists the packages of ours that a package may import; tests may import any.
      rules:
        detect:
          list-mode: lax
          files: ["${config-path}/detect/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/triage
          deny:
            - &ours {pkg: github.com/cachetriage/cachetriage, desc: "imports point one way; the table is in .golangci.yml"}
            - &redis {pkg: github.com/redis, desc: this package never touches a server}
            - &mysql {pkg: github.com/go-sql-driver, desc: this package never touches a server}
            - &terminal {pkg: github.com/charmbracelet, desc: this package draws nothing}
        main:
          list-mode: lax
          files: ["${config-path}/main.go", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/cli
          deny:
            - *ours
        collectors:
          list-mode: lax
          files: ["${config-path}/collectors/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/conn
            - github.com/cachetriage/cachetriage/internal/triage
          deny:
            - *ours
            - *terminal
        ui:
          list-mode: lax
          files: ["${config-path}/ui/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/text
            - github.com/cachetriage/cachetriage/internal/triage
            - github.com/cachetriage/cachetriage/themes
          deny:
            - *ours
            - *redis
            - *mysql
        leaves:
          list-mode: lax
          files: ["${config-path}/themes/**", "${config-path}/internal/triage/**", "!$test"]
          deny:
            - *ours
            - *redis
            - *mysql
        text:
          list-mode: lax
          files: ["${config-path}/internal/text/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/triage
          deny:
            - *ours
            - *redis
            - *mysql
        conn:
          list-mode: lax
          files: ["${config-path}/internal/conn/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/triage
          deny:
            - *ours
            - *terminal
        config:
          list-mode: lax
          files: ["${config-path}/internal/config/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/conn
            - github.com/cachetriage/cachetriage/internal/spelling
            - github.com/cachetriage/cachetriage/internal/spelling
            - github.com/cachetriage/cachetriage/internal/triage
          deny:
            - *ours
            - *terminal
        monitor:
          list-mode: lax
          files: ["${config-path}/internal/monitor/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/collectors
            - github.com/cachetriage/cachetriage/detect
            - github.com/cachetriage/cachetriage/internal/conn
            - github.com/cachetriage/cachetriage/internal/triage
          deny:
            - *ours
            - *terminal
        outputs:
          list-mode: lax
          files: ["${config-path}/internal/record/**", "${config-path}/internal/export/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/text
            - github.com/cachetriage/cachetriage/internal/triage
          deny:
            - *ours
            - *redis
            - *mysql
        actions:
          list-mode: lax
          files: ["${config-path}/internal/mitigate/**", "${config-path}/internal/audit/**", "${config-path}/internal/drill/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/config
            - github.com/cachetriage/cachetriage/internal/conn
            - github.com/cachetriage/cachetriage/internal/recipes
            - github.com/cachetriage/cachetriage/internal/triage
          deny:
            - *ours
        recipes:
          list-mode: lax
          files: ["${config-path}/internal/recipes/**", "!$test"]
          deny:
            - *ours
        testbed:
          list-mode: lax
          files: ["${config-path}/internal/testbed/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/testbed
          deny:
            - *ours
        demo:
          list-mode: lax
          files: ["${config-path}/internal/demo/**", "!$test"]
          allow:
            - github.com/cachetriage/cachetriage/internal/demo
            - github.com/cachetriage/cachetriage/internal/recipes
            - github.com/cachetriage/cachetriage/internal/testbed
            - github.com/cachetriage/cachetriage/internal/triage
          deny:
            - *ours

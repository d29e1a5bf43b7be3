version: "2"

run:
  build-tags: [long]
  allow-parallel-runners: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/loadbot-project/loadbot]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, intrange, nilerr, nolintlint, revive, thelper, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import table of ARCHITECTURE.md. Tests may import what they need.
    depguard:
      rules:
        cmd:
          list-mode: lax
          files: ["**/cmd/loadbot/*.go", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot$
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        driver:
          list-mode: lax
          files: ["**/driver/*.go", "!**/examples/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/driver/metric
            - github.com/loadbot-project/loadbot/driver/play
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        leaves:
          list-mode: lax
          files: ["**/driver/metric/*.go", "**/driver/play/*.go", "**/internal/games/arena/game/*.go", "!$test"]
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        kit:
          list-mode: lax
          files: ["**/bots/*.go", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/driver
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        arena-bots:
          list-mode: lax
          files: ["**/bots/arena/*.go", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/bots$
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/games/arena
            - github.com/loadbot-project/loadbot/internal/base/prefetch
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        other-bots:
          list-mode: lax
          files: ["**/bots/teeworlds/**", "**/bots/exec/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/bots$
            - github.com/loadbot-project/loadbot/bots/teeworlds
            - github.com/loadbot-project/loadbot/bots/exec
            - github.com/loadbot-project/loadbot/internal/engine/participant
            - github.com/loadbot-project/loadbot/internal/path
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/base/child
            - github.com/loadbot-project/loadbot/internal/base/inbox
            - github.com/loadbot-project/loadbot/internal/base/units
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        server:
          list-mode: lax
          files: ["${base-path}/server/*.go", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/games/arena
            - github.com/loadbot-project/loadbot/internal/base/prefetch
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        wire:
          list-mode: lax
          files: ["**/internal/games/arena/wire/*.go", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/games/arena/game
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        netem:
          list-mode: lax
          files: ["${base-path}/netem/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/netem
            - github.com/loadbot-project/loadbot/internal/base/splitmix
            - github.com/loadbot-project/loadbot/internal/base/units
            - github.com/loadbot-project/loadbot/internal/base/textfile
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        plugins:
          list-mode: lax
          files: ["${base-path}/plugins/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/plugins
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/internal/behaviour
            - github.com/loadbot-project/loadbot/internal/base/units
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        pluginhost:
          list-mode: lax
          files: ["**/internal/behaviour/pluginhost/*.go", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/plugins
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/driver/metric
            - github.com/loadbot-project/loadbot/internal/behaviour
            - github.com/loadbot-project/loadbot/internal/base/child
            - github.com/loadbot-project/loadbot/internal/base/clock
            - github.com/loadbot-project/loadbot/internal/base/units
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        config:
          list-mode: lax
          files: ["**/internal/config/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/internal/base
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        profiles:
          list-mode: lax
          files: ["${base-path}/profiles/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/driver$
            - github.com/loadbot-project/loadbot/netem$
            - github.com/loadbot-project/loadbot/profiles
            - github.com/loadbot-project/loadbot/internal/base/clock
            - github.com/loadbot-project/loadbot/internal/base/units
            - github.com/loadbot-project/loadbot/internal/base/textfile
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        result:
          list-mode: lax
          files: ["**/internal/result/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/driver/metric
            - github.com/loadbot-project/loadbot/internal/result
            - github.com/loadbot-project/loadbot/internal/base/clock
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/internal/base/shell
            - github.com/loadbot-project/loadbot/internal/base/units
            - github.com/loadbot-project/loadbot/internal/base/textfile
          deny:
            - {pkg: github.com/loadbot-project/, desc: see the import table in ARCHITECTURE.md}
        report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/driver/metric
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/internal/base
            - github.com/loadbot-project/loadbot/internal/report
            - github.com/loadbot-project/loadbot/internal/result
            - github.com/loadbot-project/loadbot/internal/trial/compare
            - github.com/loadbot-project/loadbot/internal/trial/finding
          deny:
            - {pkg: github.com/loadbot-project/, desc: a report reads plain data and runs nothing}
        tester:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/games/**", "!**/bots/**", "!$test"]
          deny:
            - {pkg: github.com/loadbot-project/loadbot/bots, desc: the tester knows no game}
            - {pkg: github.com/loadbot-project/loadbot/server, desc: the tester knows no game}
            - {pkg: github.com/loadbot-project/loadbot/internal/games/arena, desc: the tester knows no game}

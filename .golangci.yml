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
          files: ["${base-path}/cmd/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot$
          deny: &ours [{pkg: github.com/loadbot-project/loadbot/, desc: see the import table in ARCHITECTURE.md}]
        base:
          list-mode: lax
          files: ["${base-path}/internal/base/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        driver:
          list-mode: lax
          files: ["${base-path}/driver/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/driver
          deny: *ours
        config:
          list-mode: lax
          files: ["${base-path}/internal/config/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        netem:
          list-mode: lax
          files: ["${base-path}/netem/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/base/splitmix
            - github.com/loadbot-project/loadbot/internal/base/units
          deny: *ours
        networks:
          list-mode: lax
          files: ["${base-path}/internal/networks/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/networks
            - github.com/loadbot-project/loadbot/netem
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        profiles:
          list-mode: lax
          files: ["${base-path}/profiles/**", "${base-path}/internal/profiles/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/profiles
            - github.com/loadbot-project/loadbot/driver$
            - github.com/loadbot-project/loadbot/internal/networks$
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        behaviour:
          list-mode: lax
          files: ["${base-path}/plugins/**", "${base-path}/internal/behaviour/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/plugins
            - github.com/loadbot-project/loadbot/internal/behaviour
            - github.com/loadbot-project/loadbot/driver/metric
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        result:
          list-mode: lax
          files: ["${base-path}/internal/result/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/result
            - github.com/loadbot-project/loadbot/driver/metric
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        path:
          list-mode: lax
          files: ["${base-path}/internal/path/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/path
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/netem$
            - github.com/loadbot-project/loadbot/internal/networks$
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        host:
          list-mode: lax
          files: ["${base-path}/internal/host/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/host
            - github.com/loadbot-project/loadbot/internal/path/transport
            - github.com/loadbot-project/loadbot/internal/result
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        engine:
          list-mode: lax
          files: ["${base-path}/internal/engine/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/engine
            - github.com/loadbot-project/loadbot/internal/host
            - github.com/loadbot-project/loadbot/internal/path
            - github.com/loadbot-project/loadbot/internal/behaviour/pluginhost
            - github.com/loadbot-project/loadbot/internal/result/aggregate
            - github.com/loadbot-project/loadbot/internal/result/estimate
            - github.com/loadbot-project/loadbot/internal/result/story
            - github.com/loadbot-project/loadbot/internal/result/record
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/netem$
            - github.com/loadbot-project/loadbot/internal/base
            - github.com/loadbot-project/loadbot/internal/result$
          deny: *ours
        run:
          list-mode: lax
          files: ["${base-path}/internal/run/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/run
            - github.com/loadbot-project/loadbot/internal/engine
            - github.com/loadbot-project/loadbot/internal/host
            - github.com/loadbot-project/loadbot/internal/path
            - github.com/loadbot-project/loadbot/internal/behaviour
            - github.com/loadbot-project/loadbot/internal/result
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/internal/profiles$
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/netem$
            - github.com/loadbot-project/loadbot/internal/networks$
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        trial:
          list-mode: lax
          files: ["${base-path}/internal/trial/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/trial
            - github.com/loadbot-project/loadbot/internal/run$
            - github.com/loadbot-project/loadbot/internal/result
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/internal/profiles$
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/netem$
            - github.com/loadbot-project/loadbot/internal/networks$
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        findings:
          list-mode: lax
          files: ["${base-path}/internal/trial/finding/**", "${base-path}/internal/trial/compare/**", "${base-path}/internal/trial/stats/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/trial/stats
            - github.com/loadbot-project/loadbot/internal/result
            - github.com/loadbot-project/loadbot/driver/metric
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        report:
          list-mode: lax
          files: ["${base-path}/internal/report/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/report
            - github.com/loadbot-project/loadbot/internal/result
            - github.com/loadbot-project/loadbot/internal/trial/finding
            - github.com/loadbot-project/loadbot/internal/trial/compare
            - github.com/loadbot-project/loadbot/internal/trial/quantity
            - github.com/loadbot-project/loadbot/driver/metric
            - github.com/loadbot-project/loadbot/driver/play
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        dashboard:
          list-mode: lax
          files: ["${base-path}/internal/dashboard/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/report$
            - github.com/loadbot-project/loadbot/internal/run$
            - github.com/loadbot-project/loadbot/internal/result$
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        kit:
          list-mode: lax
          files: ["${base-path}/bots/*.go", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/driver
          deny: *ours
        arena:
          list-mode: lax
          files: ["${base-path}/internal/games/arena/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/games/arena
            - github.com/loadbot-project/loadbot/driver/metric
          deny: *ours
        arena-bots:
          list-mode: lax
          files: ["${base-path}/bots/arena/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/bots$
            - github.com/loadbot-project/loadbot/internal/games/arena
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        arena-server:
          list-mode: lax
          files: ["${base-path}/server/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/games/arena
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        teeworlds:
          list-mode: lax
          files: ["${base-path}/bots/teeworlds/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/bots$
            - github.com/loadbot-project/loadbot/bots/teeworlds
            - github.com/loadbot-project/loadbot/internal/engine/participant
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/base
          deny: *ours
        exec:
          list-mode: lax
          files: ["${base-path}/bots/exec/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/bots/exec
            - github.com/loadbot-project/loadbot/bots/internal/declare
            - github.com/loadbot-project/loadbot/internal/engine/participant
            - github.com/loadbot-project/loadbot/internal/path
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/base
            - github.com/loadbot-project/loadbot/internal/result$
          deny: *ours
        script:
          list-mode: lax
          files: ["${base-path}/bots/script/**", "${base-path}/bots/internal/declare/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/bots$
            - github.com/loadbot-project/loadbot/bots/internal/declare
            - github.com/loadbot-project/loadbot/internal/engine/participant
            - github.com/loadbot-project/loadbot/internal/path
            - github.com/loadbot-project/loadbot/internal/config
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/base
            - github.com/loadbot-project/loadbot/internal/result$
          deny: *ours
        funcs:
          list-mode: lax
          files: ["${base-path}/funcs/**", "!$test"]
          allow:
            - github.com/loadbot-project/loadbot/internal/engine/participant
            - github.com/loadbot-project/loadbot/internal/host/probe
            - github.com/loadbot-project/loadbot/internal/path
            - github.com/loadbot-project/loadbot/driver
            - github.com/loadbot-project/loadbot/internal/base
            - github.com/loadbot-project/loadbot/internal/result$
          deny: *ours
        cli:
          list-mode: lax
          files: ["${base-path}/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/loadbot-project/loadbot/bots, desc: the tester knows no game}
            - {pkg: github.com/loadbot-project/loadbot/server, desc: the tester knows no game}
            - {pkg: github.com/loadbot-project/loadbot/internal/games, desc: the tester knows no game}

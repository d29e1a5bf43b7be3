# Save as .github/workflows/netcode.yml. Make the baseline once, and again
# after each deliberate change, and commit it:
#
#   loadbot run ci --seeds 20 --json > netcode-baseline.json
name: netcode

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # Your own profile's path goes here.
  PROFILE: ci
  BASELINE: netcode-baseline.json

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5

      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false

      # Set these two variables of the repository to your copy of loadbot, and to
      # the commit that made the baseline.
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.LOADBOT_REPOSITORY }}
          ref: ${{ vars.LOADBOT_COMMIT }}
          path: .loadbot

      # For a driver in Go, point your go.mod's replace at ./.loadbot, and build the
      # main package that adds the driver with -o "$(go env GOPATH)/bin/loadbot".
      - name: Install loadbot
        run: go install -C .loadbot ./cmd/loadbot

      # For driver: exec, build or install your client and server here.

      - name: Judge the thresholds
        run: loadbot run "$PROFILE" --seeds 20 --out results

      # A broken threshold has already failed the job; this shows what moved.
      # If your game reports no corrections, name what to gate, as in --figure rtt.p99.
      - name: Compare with the baseline
        if: ${{ !cancelled() }}
        run: loadbot compare "$BASELINE" results/result.json --out results

      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: |
          for page in results/compare.md results/summary.md; do
            if [ -f "$page" ]; then
              { cat "$page"; echo; } >> "$GITHUB_STEP_SUMMARY"
            fi
          done

      # Its result.json is the next baseline, if the change is meant.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: netcode-results
          path: results

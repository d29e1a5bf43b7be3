# .ci/release runs this, and sets its variables.
version: 2
project_name: loadbot

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - main: ./cmd/loadbot
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    # The compiler spends less of its time collecting garbage with a higher GOGC.
    env: [CGO_ENABLED=0, GOGC=400]
    # The linker drops debugging information, so the compiler need not make it.
    flags: [-trimpath, -buildvcs=false, -gcflags=all=-dwarf=false]
    ldflags:
      - -s -w
      - -X {{ .ModulePath }}/internal/cli.version={{ .Version }}
      - -X {{ .ModulePath }}/internal/cli.commit={{ .Env.COMMIT }}
    mod_timestamp: "{{ .Env.COMMITTED_UNIX }}"
    hooks:
      post:
        - cmd: .ci/licences "{{ dir .Path }}/THIRD_PARTY_LICENCES.txt"
          env: [CGO_ENABLED=0, "GOOS={{ .Os }}", "GOARCH={{ .Arch }}"]

archives:
  - name_template: loadbot_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    format_overrides: [{goos: windows, formats: [zip]}]
    builds_info: {owner: root, group: root, mode: 0o755}
    files:
      - src: "{{ dir .ArtifactPath }}/THIRD_PARTY_LICENCES.txt"
        strip_parent: true
        info: &text {owner: root, group: root, mode: 0o644, mtime: "{{ .Env.COMMITTED }}"}
      - {src: LICENSE, info: *text}
      - {src: README.md, info: *text}

checksum:
  name_template: checksums.txt

release:
  disable: true

# yaml-language-server: $schema=./loadbot.schema.json

# A loadbot profile for your own programs. No shell reads the commands.

driver: exec
{{if .Target -}}
target: {{quote .Target}}   # the server, which must be yours to load
{{else -}}
# target: 127.0.0.1:7777   # the server that the client finds by itself, which must be yours to load
{{end -}}
options:
  command: [{{range $i, $word := .Command}}{{if $i}}, {{end}}{{quote $word}}{{end}}]
{{- if .Env}}
  env: [{{range $i, $word := .Env}}{{if $i}}, {{end}}{{quote $word}}{{end}}]
{{- end}}
  # server: [./server]           # starts the server too, which must listen at the target; or drop the target, and pass it "{port}"
  # home: skeleton               # a folder that is copied for each program, as its HOME
  # playing_when: Race started   # text that some program prints once the match has begun

  # Figures of the game's own come from what it prints. Try them with "loadbot check --log FILE".
  # patterns:
  #   - {match: 'Prediction miss', metric: corrections}

bots: 2
duration: 30s
join: {over: 2s, timeout: 30s}   # time for an engine to start
network: broadband               # see "loadbot list networks"; or a tc netem line, or a ping log

# A run fails if a bot is lost, or the server stalls. A broken rule fails it too.
# thresholds:
#   - server_gap.max < 250ms   # no freeze is longer; let a warmup cover any loading

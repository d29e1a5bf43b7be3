# 120 players log in, queue, and play on the server that they are given.
bots: 120
duration: 10s
network: broadband
data: accounts.csv
setup:
  - name: login
    url: "{env.MATCHMAKER}/login"
    json: {user: "{data.user}", password: "{data.password}"}
    save: {token: session.token}
  - name: match
    url: "{env.MATCHMAKER}/match"
    headers: {Authorization: "Bearer {saved.token}"}
    until: server.address
    every: 500ms
    save: {target: server.address}
join: {over: 2s, retries: 3, retry_after: 2s}
thresholds:
  - setup_time{step=login}.p99 < 2s

<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="loadbot" tests="3" failures="2" errors="0" skipped="0" time="10" timestamp="2026-03-01T12:00:00">
    <testcase name="corrections.rate &lt; 0.5" classname="loadbot.thresholds">
      <system-out>corrections.rate: 0.435/s</system-out>
    </testcase>
    <testcase name="input_queue_delay{group=train}.p99 &lt; 60ms" classname="loadbot.thresholds">
      <failure message="input_queue_delay{group=train}.p99 &lt; 60ms was broken: it is 78.8 ms">input_queue_delay{group=train}.p99 &lt; 60ms was broken: it is 78.8 ms</failure>
      <system-out>input_queue_delay{group=train}.p99: 78.8 ms</system-out>
    </testcase>
    <testcase name="verdict" classname="loadbot">
      <failure message="input_queue_delay{group=train}.p99 &lt; 60ms was broken: it is 78.8 ms">input_queue_delay{group=train}.p99 &lt; 60ms was broken: it is 78.8 ms</failure>
      <system-out>12 arena bots for 10s · 1s of warm-up · real clock · vnet · seed 1</system-out>
    </testcase>
  </testsuite>
</testsuites>

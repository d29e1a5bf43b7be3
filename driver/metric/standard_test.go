package metric

import (
	"strings"
	"testing"
)

// released lists the metrics in the order of the IDs that drivers were compiled
// against. Append to it at a release, and change nothing else.
const released = `
input_queue_delay input_queue_depth correction_rate correction_distance replay_depth input_latency rtt snapshot_gap join_time
dilation buffer_target input_lead rewind input_window input_size snapshot_size tick_time tick_lateness bot_lateness plugin_call
inputs_sent inputs_run inputs_repeated inputs_late inputs_lost inputs_discarded frozen_ticks player_ticks snapshots corrections
resyncs shots hits_predicted hits_confirmed hits_denied bots_started bots_joined bots_failed bots_dropped match_ticks
tick_overruns bot_frames frames_late plans plans_late packets_up packets_down bytes_up bytes_down packets_dropped packets_rejected
journal_overflow`

func TestReleasedMetricsKeepTheirNumbers(t *testing.T) {
	catalogue := Standard()
	for id, name := range strings.Fields(released) {
		if got := catalogue[id].Name; got != name {
			t.Errorf("ID %d is %s, and was released as %s: append new metrics at the end", id, got, name)
		}
	}
	if Custom(0) != 128 || standardCount > Custom(0) {
		t.Errorf("a driver's own metrics begin at %d, after %d standard ones", Custom(0), standardCount)
	}
}

package report

import (
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

func TestNoPlayerIsSaidToCostLessThanNothing(t *testing.T) {
	cost := finding.PlayerCost{Estimate: -20, Unit: metric.Bytes}
	cost.Interval.Low, cost.Interval.High = -90, 50
	row := perPlayerTable(&finding.PerPlayer{ServerMemory: &cost}).Table.Rows[0]
	if want := []string{"server_memory per player", "not clear", "up to 50 B"}; !slices.Equal(row, want) {
		t.Errorf("the row is %q, want %q", row, want)
	}
}

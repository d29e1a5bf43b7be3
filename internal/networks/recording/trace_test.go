package recording

import (
	"fmt"
	"testing"
)

var traces = map[string]example{
	"plain":       {text: "0\n5\n5\n1000\n", want: "a trace", says: "up is a Mahimahi trace of 1s, at 0.048 Mbit/s"},
	"untidy":      {text: "# by bus\r\n 1 \r\n\r\n", want: "a trace", says: "at 12.000 Mbit/s"},
	"alone":       {text: "1\n", want: "a trace", says: "no cell.down beside it, so the downlink has no limit"},
	"goes back":   {text: "1\n9\n3\n", says: "cell.up:3: 3 comes after 9"},
	"fractions":   {text: "1\n2.5\n", says: "cell.up:2: a Mahimahi trace has a whole number"},
	"no length":   {text: "0\n0\n", says: "the trace has no length"},
	"an interval": {text: "1\n", options: Options{Interval: ms}, says: "leave out interval"},
	"a unit":      {text: "7\n9\n", options: Options{Unit: ms}, want: "2/2+0 0:7 1:9 2"},
}

func TestTraces(t *testing.T) {
	for name, e := range traces {
		t.Run(name, func(t *testing.T) { e.check(t, "cell.up") })
	}
}

func TestTraceIsKnownWithoutItsName(t *testing.T) {
	e := example{want: "a trace", says: "its numbers only rise"}
	for i := range 200 {
		e.text += fmt.Sprintln(7 * i)
	}
	e.check(t, "bus")
}

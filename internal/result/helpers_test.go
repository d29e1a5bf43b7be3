package result_test

import (
	"bytes"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

type bot = resulttest.Bot

const (
	ms     = time.Millisecond
	second = time.Second
)

func decode(data []byte) ([]*result.Result, error) {
	return resultfile.Decode(bytes.NewReader(data), "r.json")
}

package record_test

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

type bot = resulttest.Bot

const (
	ms     = time.Millisecond
	second = time.Second
)

package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/run"
)

const bodyBytesMax = 16 << 10

func (s *Server) serveChange(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if err := s.steer(name, http.MaxBytesReader(w, r.Body, bodyBytesMax)); err != nil {
		refuse(w, s.codeOf(err), s.test.Secrets().RedactError(err).Error())
		return
	}
	s.showPage()
	answer(w, http.StatusOK, s.groups()[name])
}

func (s *Server) codeOf(err error) int {
	switch _, tooLong := errors.AsType[*http.MaxBytesError](err); {
	case tooLong:
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, run.ErrNoGroup):
		return http.StatusNotFound
	case errors.Is(err, run.ErrOver), errors.Is(err, s.fixed):
		return http.StatusConflict
	}
	return http.StatusBadRequest
}

func (s *Server) steer(group string, body io.Reader) error {
	if s.fixed != nil {
		return s.fixed
	}
	text, err := io.ReadAll(body)
	if err != nil {
		return fmt.Errorf("the body, of %s at most, could not be read: %w", units.FormatSize(bodyBytesMax), err)
	}
	change, err := s.readChange(text)
	if err != nil {
		return err
	}
	return s.control.Steer(group, change)
}

func (s *Server) readChange(text []byte) (change run.Change, err error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(text, &fields) != nil || len(fields) == 0 {
		return change, errors.New(`the body must be a JSON object such as {"bots": 300}, {"network": "4g"}, or one with both`)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[key]; key {
		case "bots":
			if json.Unmarshal(value, &change.Bots) != nil || change.Bots == nil {
				return change, fmt.Errorf("bots: expected a whole number, such as 300, but it is %s", units.Quote(string(value)))
			}
		case "network":
			if change.NetworkName, err = readSpec(value); err == nil {
				change.Network, err = s.test.Profile().ParseNetwork(change.NetworkName)
			}
			if err != nil {
				return change, fmt.Errorf("network: %w", err)
			}
		default:
			return change, fmt.Errorf("unknown key %s: %s", units.Quote(key), units.Suggest(key, []string{"bots", "network"}))
		}
	}
	return change, nil
}

// readSpec takes a string, or an object, which as JSON is a mapping that a profile could hold.
func readSpec(value json.RawMessage) (spec string, err error) {
	switch value[0] {
	case '{':
		oneLine, err := json.Marshal(value)
		return string(oneLine), err
	case '"':
		err = json.Unmarshal(value, &spec)
		return strings.TrimSpace(spec), err
	}
	return "", errors.New(`expected a name, such as "4g", or settings, such as {"rtt": "80ms"}`)
}

func (s *Server) serveStop(w http.ResponseWriter, _ *http.Request) {
	s.control.Stop()
	answer(w, http.StatusOK, struct{}{})
}

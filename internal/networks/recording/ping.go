package recording

func isPing(in *input) bool { return unixPing.recognises(in) || windowsPing.recognises(in) }

func (r *Recording) readPing(in *input) error {
	if unixPing.recognises(in) || !windowsPing.recognises(in) && unixPing.suspects(in) {
		return unixPing.read(r, in)
	}
	err := windowsPing.read(r, in)
	if err == nil && r.Length > 0 && r.Figures.Replies < r.Figures.Sent && !r.timed {
		r.note("a time-out is replayed as one interval, although Windows waits up to 4s for each")
	}
	return err
}

//go:build !linux || !(amd64 || arm64)

package trace

func (t *Trace) startTraced(start func() error) error {
	t.loseTrack()
	return start()
}

package snapshot

// watcher does not exist here: kqueue needs an open file for each one that it watches.
type watcher struct{}

func newWatcher(string) *watcher { return nil }

func (*watcher) add(string) bool         { return false }
func (*watcher) drain() ([]string, bool) { return nil, false }
func (*watcher) close()                  {}

package index

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel does jobs 0 to n-1 on all cores, until ctx ends. newWorker is
// called once for each core and returns the function that does a job.
func inParallel(ctx context.Context, n int, newWorker func() func(job int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			do := newWorker()
			for job := int(next.Add(1)) - 1; job < n && ctx.Err() == nil; job = int(next.Add(1)) - 1 {
				do(job)
			}
		})
	}
	workers.Wait()
}

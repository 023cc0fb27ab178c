package sandbox

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"belay/internal/team/pause"
)

const watchEvery = 200 * time.Millisecond

// watch stops a job whose processes together pass the limit on memory or on their number. A limit on address
// space would break Java, Node and Go, which reserve far more than they use, and control groups need privileges.
func (s *Sandbox) watch(ctx context.Context, root int, stop context.CancelCauseFunc) {
	for pause.For(ctx, watchEvery) {
		switch processes, memory := descendants(root); {
		case memory > s.Memory:
			stop(exceeded(fmt.Sprintf("it used more memory than the limit of %d MiB (BELAY_RUN_MEMORY_MB)", s.Memory>>20)))
		case processes > MaxProcesses:
			stop(exceeded(fmt.Sprintf("it ran more processes than the limit of %d", MaxProcesses)))
		}
	}
}

func descendants(root int) (processes int, memory int64) {
	all, _ := procfs.AllProcs() // without /proc there is no bubblewrap either
	children, resident := map[int][]int{}, map[int]int{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID], resident[p.PID] = append(children[stat.PPID], p.PID), stat.ResidentMemory()
		}
	}
	for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
		processes, memory = processes+1, memory+int64(resident[queue[0]])
		queue = append(queue, children[queue[0]]...)
		delete(children, queue[0])
	}
	return processes, memory
}

//go:build linux

package main

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"belay/bench/internal/runs"
)

// patience is the time after which a program is not run again on one input.
const patience = 30 * time.Second

// sample holds the wall times of one program's runs, and the highest peak memory of any of its processes.
type sample struct {
	times  []time.Duration
	total  time.Duration
	peakMB float64
}

func (s *sample) take(dir string, command []string) error {
	start := time.Now()
	_, state, err := runs.Run(dir, command)
	if took := time.Since(start); err == nil {
		s.times, s.total = append(s.times, took), s.total+took
		s.peakMB = max(s.peakMB, float64(state.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6)
	}
	return err
}

func (s sample) median() float64 {
	return slices.Sorted(slices.Values(s.times))[len(s.times)/2].Seconds()
}

func (s sample) String() string { return fmt.Sprintf("%.0f ms, %.0f MB", s.median()*1000, s.peakMB) }

// race runs the commands in turn, n times, so that a busy spell slows them all.
func race(n int, dir string, commands ...[]string) ([]sample, error) {
	samples := make([]sample, len(commands))
	for range n {
		for i, command := range commands {
			if samples[i].total > patience {
				continue
			}
			if err := samples[i].take(dir, command); err != nil {
				return nil, err
			}
		}
	}
	return samples, nil
}

//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"belay/bench/internal/runs"
)

const (
	// patience is the time after which a program is not run again on one input.
	patience = 20 * time.Second
	// deadline ends a run, since a peer may hang. One that fails is left out of the mean.
	deadline = 2 * time.Minute
)

// sample holds the wall times of one program's runs, and the highest peak memory of any of its processes.
type sample struct {
	times  []time.Duration
	total  time.Duration
	peakMB float64
}

func (s *sample) take(dir string, command []string) error {
	start := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	_, err := runs.Output(cmd)
	took := time.Since(start)
	if s.total += took; ctx.Err() == nil && err == nil {
		s.times = append(s.times, took)
		kib, err := peakKiB(cmd)
		s.peakMB = max(s.peakMB, float64(kib)*1024/1e6)
		return err
	}
	if err != nil && cmd.Process != nil && command[0] != "belay" {
		s.total += patience
		log.Printf("%.300s", err)
		return nil
	}
	return err
}

// peakKiB returns the peak memory of a command that has ended. Linux starts a child's count
// at its parent's peak, so a command that stayed below ours runs again, under the far smaller GNU time.
func peakKiB(cmd *exec.Cmd) (int64, error) {
	var own syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &own)
	kib := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if err != nil || kib > own.Maxrss {
		return kib, err
	}
	var stderr strings.Builder
	again := exec.Command("time", append([]string{"--format", `\npeak %M`}, cmd.Args...)...)
	again.Dir, again.Stderr = cmd.Dir, &stderr
	err = again.Run() // findings make it fail
	_, figure, found := strings.Cut(stderr.String(), "\npeak ")
	if !found {
		return 0, fmt.Errorf("measuring memory needs GNU time on the PATH: %w", err)
	}
	return strconv.ParseInt(strings.TrimSpace(figure), 10, 64)
}

// median is NaN if no run ended.
func (s sample) median() float64 {
	if s.times == nil {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(s.times))[len(s.times)/2].Seconds()
}

func (s sample) String() string {
	if s.times == nil {
		return "Failed"
	}
	return fmt.Sprintf("%.0f ms, %.0f MB", s.median()*1000, s.peakMB)
}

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

// Belay makes infrastructure work safe for engineers and their coding agents.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"belay/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	// Never written, so never resident. It spaces out the collections of a small heap, where a higher GOGC would also swell a large one.
	headroom := make([]byte, 12<<20)
	status := cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(headroom)
	os.Exit(status)
}

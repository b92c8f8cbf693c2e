//go:build profile

package main

import (
	"log"
	"os"
	"runtime/pprof"
)

// startProfile starts a Go CPU profile into the file that MOONTRACE_CPUPROFILE names.
func startProfile() {
	path := os.Getenv("MOONTRACE_CPUPROFILE")
	if path == "" {
		return
	}
	file, err := os.Create(path)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatalf("MOONTRACE_CPUPROFILE: %v", err)
	}
}

func stopProfile() { pprof.StopCPUProfile() }

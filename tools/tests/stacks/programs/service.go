// SPDX-License-Identifier: GPL-2.0-only

// Twenty goroutines, of which one sleeps. An argument makes it panic. Tests look for the tags.
package main

import (
	"os"
	"sync"
	"time"
)

var nowhere *int

// The stack must grow several times on the way down.
//
//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

//go:noinline
func handle(number int) {
	descend(500)
	if number == 7 {
		time.Sleep(50 * time.Millisecond)
	}
	descend(10)
}

//go:noinline
func fail(how string) {
	if how == "nil" {
		*nowhere = 1 // NIL
	}
	panic(how) // PANIC
}

func main() {
	var all sync.WaitGroup

	for number := range 20 {
		all.Add(1)
		go func() {
			defer all.Done()
			handle(number)
		}()
	}
	all.Wait()
	if len(os.Args) > 1 {
		fail(os.Args[1])
	}
}

// SPDX-License-Identifier: GPL-2.0-only
// Grows a goroutine's stack several times, and then switches between goroutines.
package main

//go:noinline
func grow(levels int) int {
	var padding [64]int
	padding[levels%64] = levels
	if levels == 0 {
		return 0
	}
	return grow(levels-1) + padding[levels%64]
}

//go:noinline
func after() int {
	sum := 0
	for i := 0; i < 1000; i++ {
		sum += i
	}
	return sum
}

//go:noinline
func worker(results chan int) {
	for i := 0; i < 3; i++ {
		results <- after()
	}
}

func main() {
	sum := grow(300) + after()
	results := make(chan int)
	go worker(results)
	for i := 0; i < 3; i++ {
		sum += <-results
	}
	println(sum)
}

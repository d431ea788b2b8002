// SPDX-License-Identifier: GPL-2.0-only

// A hot call that is too large to inline without a profile, and a hot call through an interface.
package main

import "os"

type shape interface{ area(scale int) int }

type square struct{ side, border int }
type circle struct{ radius int }

func (s square) area(scale int) int  { return (s.side*s.side + s.border) * scale }
func (c *circle) area(scale int) int { return 3 * c.radius * c.radius * scale }

func small(n int) int { return n ^ n>>3 }

func mix(sum, n int) int {
	for _, step := range [...]int{3, 5} {
		sum = (sum*31 + small(n)) % 1000003
		if sum%step == 0 {
			sum += n / step
		}
	}
	if n < 0 {
		println("negative", n, sum, n*sum, n-sum, n+sum, n|sum, n&sum, n^sum, n/3, sum/3)
		println("negative", n, sum, n*sum, n-sum, n+sum, n|sum, n&sum, n^sum, n/5, sum/5)
	}
	return sum
}

//go:noinline
func total(shapes []shape) (sum int) {
	for round := 0; round < 1000; round++ {
		for _, s := range shapes {
			sum = mix(sum, s.area(round))
		}
	}
	return sum
}

func main() {
	shapes := []shape{&circle{len(os.Args)}}
	for i := 0; i < 49; i++ {
		shapes = append(shapes, square{i, 1})
	}
	println(total(shapes))
}

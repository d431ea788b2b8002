# SPDX-License-Identifier: GPL-2.0-only
# tangle.awk LOG TIMELINE: compare the stacks that a random program printed with those of its
# JSON timeline. Prints "CALLS AGREED WRONG MISSED". A call after a gap in its own round is
# none of these, and calls count as missed only if all of the trace was decoded.

FNR == NR {
	logged[$0]++
	calls++
	next
}

{
	split($0, field, "\"")
	phase = field[4]
	track = field[9]
	name = field[14]
}

phase == "i" && name ~ /^gap/ {
	marked[track] = 1
	lost += name !~ / stack$/
}

phase == "E" {
	depth[track]--
}

# A round starts with none of the functions on its stack.
phase == "B" && name ~ /^run_round/ {
	marked[track] = 0
}

phase == "B" {
	below = stack[track, depth[track] + 0]
	if (name !~ /^void f<[0-9]+>\(node\*\)$/) {
		stack[track, ++depth[track]] = below
		next
	}
	gsub(/[^0-9]/, "", name)
	stack[track, ++depth[track]] = below = below (below == "" ? "" : ";") name
	seen++
	if (marked[track])
		next
	if (logged[below]-- > 0) {
		agreed++
	} else if (wrong++ < 3) {
		print "no such call: " below " at " field[11] track >"/dev/stderr"
	}
}

END {
	print calls + 0, agreed + 0, wrong + 0, (lost || seen > calls ? 0 : calls - seen)
}

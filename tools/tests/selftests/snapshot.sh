#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Snapshots come back nearly full and end with the newest trace, however often
# the buffer has wrapped.
#
# test: --board juno-r1
# test: wrapped @server
# soak: --kernel {lts,latest,rt,16k} --perf latest
# soak: @{server,v9,sysreg,ampere}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

size=$((128 * 1024))

# The packets in three quarters of the buffer: a frame of 16 bytes carries 15.
most=$((size * 3 * 15 / (4 * 16)))
# A turn of the loop is two atoms, and a byte holds four or five of these.
wraps=$((10 * size * 5 / 2))

# at_exit STEP...
at_exit()
{
	choose_count 2000
	record "$case" -e cs_etm//u --per-thread -Se -m,128K -- "$workload" \
		"loop_b=$n" "$@" "loop_c=$n"
	decoded "$case: three quarters of 128 KiB are trace" -ge "$most" trace_bytes "$case"
	decoded "$case: perf decodes as much" -ge $((2 * most)) turns "$case" spin
	decoded "$case: the oldest branches are gone, the last are there" = "0 $n" \
		turns "$case" spin_b spin_c
}

case_wrapped()
{
	at_exit "loop=$((wraps + RANDOM * 10))"
}

# The buffer wraps in many short stays on a CPU, not in one long one.
case_switching()
{
	local stays=() i

	for ((i = 0; i < 100; i++)); do
		stays+=("on=${cpus[i % ${#cpus[@]}]}" "loop=$((wraps / 100 + RANDOM % 1000))" sleep=1)
	done
	at_exit "${stays[@]}"
}

case_short()
{
	choose_count 2000
	record short -e cs_etm//u --per-thread -Se -m,128K -- "$workload" "loop=$n" sleep=1 "loop_c=$n"
	decoded "short: a run that fits is there whole" = "$n $n" turns short spin spin_c
}

# snap GATE: signal perf while the workload waits there.
snap()
{
	await "$1"
	kill -USR2 "$recorder"
	# The signal is dealt with before perf has been round its loop twice.
	tell "$case" ping
	tell "$case" ping
	release "$1"
}

# by_signal COUNT STEP...: COUNT snapshots, at the gates a and b.
by_signal()
{
	make_gates a b
	start_controlled "$case" -e cs_etm//u --per-thread -S -m,128K -- "$workload" "${@:2}"
	snap a
	(($1 == 1)) || snap b
	finish_recording "$case" "$recorder"
	decoded "$case: nearly full" -ge $(($1 * most)) trace_bytes "$case"
	decoded "$case: the head only grows" = rising head_order "$case"
}

case_signal()
{
	choose_count 2000
	by_signal 1 "loop=$wraps" "loop_b=$n" tid=a.at read=a.go "loop_c=$n"
	decoded "signal: it ends with the newest trace" = "$n 0" turns signal spin_b spin_c
}

# How much perf copies for the second depends on where the first one ended.
case_asleep_twice()
{
	choose_count 2000
	by_signal 2 "loop=$wraps" "loop_b=$n" tid=a.at read=a.go \
		"loop=$wraps" "loop_c=$n" tid=b.at read=b.go
	decoded "asleep_twice: each ends with the newest trace" = "$n $n" \
		turns asleep_twice spin_b spin_c
}

run_cases 'wrapped switching short signal asleep_twice' "$@"

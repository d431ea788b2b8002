#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Snapshots come back nearly full and end with the newest trace, however often
# the buffer has wrapped.

# shellcheck source=tools/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

size=$((128 * 1024))

# A turn of the loop is two atoms, and no packet holds more than five of these.
# So this many turns prove that three quarters of the buffer is decodable trace.
most=$((size * 3 * 5 / (4 * 2)))
wraps=$((10 * size * 5 / 2))

# at_exit STEP...
at_exit()
{
	choose_count 2000
	record "$case" -e cs_etm//u --per-thread -Se -m,128K -- "$workload" \
		"loop_b=$n" "$@" "loop_c=$n"
	decoded "$case: three quarters of 128 KiB are trace" -ge "$most" turns "$case" spin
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

# Two snapshots, each after many wraps: one by signal, one by command.
case_signal()
{
	choose_count 2000
	make_gates a b
	start_controlled signal -e cs_etm//u --per-thread -S -m,128K -- "$workload" \
		"loop=$wraps" "loop_b=$n" tid=a.at read=a.go \
		"loop=$wraps" "loop_c=$n" tid=b.at read=b.go "lib=$n"
	await a
	kill -USR2 "$recorder"
	# The signal is dealt with before perf has been round its loop twice.
	tell signal ping
	tell signal ping
	release a
	await b
	tell signal snapshot
	tell signal ping
	release b
	finish_recording signal "$recorder"
	decoded "signal: each snapshot ends with the newest trace" = "$n $n 0" \
		turns signal spin_b spin_c lib_spin
	decoded "signal: both are nearly full" -ge $((2 * most)) turns signal spin
	decoded "signal: the head only grows" = rising head_order signal
}

run_cases 'wrapped switching short signal' "$@"

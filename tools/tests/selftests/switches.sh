#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A context switch loses no trace and makes none late. Among busy CPUs of one
# recording it needs no drain.
#
# test:
# test: last_look,crowd --kernel latest --perf latest
# test: alone,attached @server
# soak: --kernel {lts,latest,rt,16k,64k} --perf latest
# soak: alone,attached,hops,rivals,snapshot,last_look @{server,v9}
# soak: @sysreg

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

rounds=500

# The first thread is traced, and sleeps in each round.
case_alone()
{
	# Under SCHED_FIFO neither thread preempts the other.
	chrt -f -p 1 $$
	record alone --no-inherit -e cs_etm//u -- "$workload" \
		repeat=$rounds loop=40 wake=1 wait + repeat=$rounds wait loop_b=40 wake=0
	chrt -o -p 0 $$
	decoded "alone: the traced thread's turns, and no other's" = "$((40 * rounds)) 0" \
		turns alone spin spin_b
	whole alone alone
	decoded "alone: perf writes ITRACE_START" -ge $rounds records_of alone ITRACE_START
}

# attach STEP...: two threads on the first CPU wake each other, and perf attaches to them.
attach()
{
	local pid

	make_gates a b
	"$workload" "on=$first" tid=a.at read=a.go repeat=$rounds loop=40 wake=1 wait + \
		"on=$first" tid=b.at repeat=$rounds wait loop_b=50 wake=0 "$@" &
	pid=$!
	await a
	await b
	reader=${cpus[-1]} start_controlled "$case" -e cs_etm//u -p $pid
	tell "$case" ping
	drains=$(counter "$sink" drains)
	release a
	while [[ -d /proc/$pid/task/$tid ]]; do
		sleep 0.01
	done
	drains=$(($(counter "$sink" drains) - drains))
	(($# == 0)) || kill $pid
	wait $pid
	finish_recording "$case" "$recorder"
	decoded "$case: perf has both threads' turns" = "$((40 * rounds)) $((50 * rounds))" \
		turns "$case" spin spin_b
	whole "$case" "$case"
}

case_attached()
{
	attach
}

case_crowd()
{
	have "$sibling" "two CPUs on one sink" || return
	attach + "on=$sibling" dawdle
	tap_cmp "crowd: few of $((2 * rounds)) switches drain the sink" "$drains" -lt $((rounds / 2))
}

case_hops()
{
	local copied

	have "$other" "two CPUs on one sink, or three" || return
	copied=$(counter "$sink" copied_bytes)
	record hops -e cs_etm//u -- "$workload" repeat=100 "on=$first" loop=40 "on=$other" loop=50
	decoded "hops: turns on each CPU" = "$first:4000 $other:5000" turns_by hops cpu spin
	whole hops hops
	[[ $sink != tmc_etr* ]] ||
		tap_is "hops: no byte is copied" "$(counter "$sink" copied_bytes)" "$copied"
}

# Two recordings' tasks take turns on one CPU.
case_rivals()
{
	local name pids=()

	make_gates one two
	for name in one two; do
		start_recording $name -e cs_etm//u -- "$workload" tid=$name.at read=$name.go \
			repeat=300 "loop$([[ $name == one ]] || echo _b)=40" yield
		pids+=("$recorder")
		await $name
	done
	release one
	release two
	finish_recording one "${pids[0]}"
	finish_recording two "${pids[1]}"
	decoded "rivals: the first is exact" = "12000 0" turns one spin spin_b
	decoded "rivals: so is the second" = "0 12000" turns two spin spin_b
}

case_last_look()
{
	local way

	have "${other:+$stranger}" "three CPUs" || return
	for way in asleep grouped moved ended; do
		tap_is "last look, $way: trace is always there, and never late" \
			"$(taskset -c "$other" last-look $way "$first" "$stranger" 20)" "20 0"
	done
}

case_snapshot()
{
	choose_count 2000
	make_gates a
	start_controlled snapshot -e cs_etm//u -S -- "$workload" "loop=$n" tid=a.at read=a.go loop_b=1000
	await a
	tell snapshot snapshot
	tell snapshot ping
	release a
	finish_recording snapshot "$recorder"
	decoded "snapshot: it has all before it, and nothing after" = "$n 0" turns snapshot spin spin_b
}

run_cases 'alone attached crowd hops rivals snapshot last_look' "$@"

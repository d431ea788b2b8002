#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a recording costs and what it loses, with our drivers or the in-tree ones.
# Prints "figure NAME VALUE" lines, and "stamps NAME COUNT" for each run of
# marks in the virtual board's --stats file.

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/../selftests/lib/test.sh"

rounds=2000

# switch_cost OPTION...: two threads on the last CPU wake each other, and the
# first is traced. Under SCHED_FIFO neither preempts the other, so it goes out
# and comes back exactly once between two stamps.
switch_cost()
{
	record "$case" "$@" -- chrt -f 1 "$workload" \
		"on=${cpus[-1]}" repeat=$rounds wake=1 wait stamp + \
		"on=${cpus[-1]}" repeat=$rounds wait wake=0
	echo "stamps $case $rounds"
}

# perf asks for switch records by itself with cs_etm, but not with a dummy event.
per_cpu=(--no-inherit --no-switch-events)
per_thread=(--per-thread --no-switch-events)

case_dummy()
{
	switch_cost "${per_cpu[@]}" -e dummy:u
}

case_switch()
{
	switch_cost "${per_cpu[@]}" -e cs_etm//u
}

case_large_buffer()
{
	switch_cost "${per_cpu[@]}" -e cs_etm//u -m,64M
}

case_switch_records()
{
	switch_cost --no-inherit -e cs_etm//u
}

case_thread_dummy()
{
	switch_cost "${per_thread[@]}" -e dummy:u
}

case_thread_switch()
{
	switch_cost "${per_thread[@]}" -e cs_etm//u
}

# attached EVENT: the same two threads, which perf finds running, and traces both.
attached()
{
	local pair

	make_gates a
	chrt -f 1 "$workload" "on=${cpus[-1]}" tid=a.at read=a.go repeat=$rounds wake=1 wait stamp + \
		"on=${cpus[-1]}" repeat=$rounds wait wake=0 &
	pair=$!
	await a
	start_controlled "$case" --no-switch-events -e "$1" -p $pair
	tell "$case" ping
	release a
	wait $pair
	finish_recording "$case" "$recorder"
	echo "stamps $case $rounds"
}

case_attached_dummy()
{
	attached dummy:u
}

case_attached()
{
	attached cs_etm//u
}

# switch_among CPUS OPTION...: the same, while the recording keeps that many CPUs
# of the sink busy, this one among them. perf is told which threads to trace.
switch_among()
{
	local rounds=100 steps=() cpu crowd pair

	for cpu in "${cpus[@]:1:$1 - 1}"; do
		steps+=(+ "on=$cpu" tid=tids dawdle)
	done
	touch tids
	"$workload" "${steps[@]:1}" &
	crowd=$!
	until (($(wc -l <tids) == $1 - 1)); do
		sleep 0.05
	done
	make_gates a
	chrt -f 1 "$workload" "on=$first" tid=a.at read=a.go repeat=$rounds wake=1 wait stamp + \
		"on=$first" repeat=$rounds wait wake=0 &
	pair=$!
	await a
	reader=${cpus[-1]} start_controlled "$case" "${@:2}" -e cs_etm//u -t "$pair,$(paste -sd, tids)"
	tell "$case" ping
	release a
	wait $pair
	tell "$case" stop
	finish_recording "$case" "$recorder"
	{ kill $crowd && wait $crowd; } 2>/dev/null
	echo "stamps $case $rounds"
}

case_switch_among_4()
{
	switch_among 4 "${per_cpu[@]}"
}

case_switch_among_8()
{
	switch_among 8 "${per_cpu[@]}"
}

case_thread_switch_among_4()
{
	switch_among 4 "${per_thread[@]}"
}

case_thread_switch_among_8()
{
	switch_among 8 "${per_thread[@]}"
}

# long_run OPTION... -- STEP...: perf reads on the last CPU.
long_run()
{
	reader=${cpus[-1]} record "$case" -e cs_etm//u "$@"
}

calls()
{
	long_run "$@" -m,512K -- "$workload" "on=$first" calls=2000000
	decoded "$case" = 18000000 profiled "$case" instructions middle leaf
}

case_calls()
{
	calls --per-thread
}

case_cpu_calls()
{
	calls
}

case_loop()
{
	long_run --per-thread -- "$workload" "on=$first" loop=100000000
	decoded loop = 300000002 profiled loop instructions spin
}

case_three()
{
	long_run -- "$workload" "on=$first" loop=30000000 + "on=$sibling" loop_b=30000000 + \
		"on=$stranger" loop_c=30000000
	decoded three = 270000006 profiled three instructions spin spin_b spin_c
}

# busy CPUS: each makes half as much trace again as its buffer holds.
busy()
{
	local turns=15000000 steps=() cpu

	for cpu in "${cpus[@]:0:$1}"; do
		steps+=(+ "on=$cpu" "loop=$turns")
	done
	long_run -- "$workload" "${steps[@]:1}"
	decoded "$case" = $(($1 * (3 * turns + 2))) profiled "$case" instructions spin
}

case_busy_4()
{
	busy 4
}

case_busy_8()
{
	busy 8
}

copied()
{
	local bytes copied

	bytes=$(counter "$sink" bytes) copied=$(counter "$sink" copied_bytes)
	long_run "$@" -- "$workload" "on=$first" loop=20000000
	echo "figure copied.of $(($(counter "$sink" bytes) - bytes))"
	echo "figure copied.bytes $(($(counter "$sink" copied_bytes) - copied))"
}

case_copied()
{
	copied --per-thread
}

case_cpu_copied()
{
	copied
}

run_cases 'dummy switch thread_dummy thread_switch calls loop three' "$@"

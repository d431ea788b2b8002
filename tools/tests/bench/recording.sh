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

# long_run OPTION... -- STEP...: perf reads on the last CPU.
long_run()
{
	reader=${cpus[-1]} record "$case" -e cs_etm//u "$@"
}

case_calls()
{
	long_run --per-thread -m,512K -- "$workload" "on=$first" calls=2000000
	decoded calls = 18000000 profiled calls instructions middle leaf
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

case_copied()
{
	local bytes copied

	bytes=$(counter "$sink" bytes) copied=$(counter "$sink" copied_bytes)
	long_run --per-thread -- "$workload" "on=$first" loop=20000000
	echo "figure copied.of $(($(counter "$sink" bytes) - bytes))"
	echo "figure copied.bytes $(($(counter "$sink" copied_bytes) - copied))"
}

run_cases 'dummy switch thread_dummy thread_switch calls loop three' "$@"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Address filters keep the code that they name, whole, and nothing else.
#
# test:
# test: range,start_stop @server
# soak: --kernel {lts,latest,rt,16k,64k} --perf latest
# soak: @{server,v9,sysreg}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# filtered PROGRAM FILTER STEP...
filtered()
{
	record "$case" -e cs_etm//u --filter "$2" --per-thread -- "$1" "${@:3}"
}

case_range()
{
	local program=$here/workload

	choose_count 2000
	filtered "$program" "filter spin @ $program, filter spin_c @ $program" \
		"loop=$n" "loop_b=$n" "on=${cpus[-1]}" "loop_c=$((n + 1))" "calls=$n"
	decoded "two ranges: all their turns" = "$n $((n + 1))" turns range spin spin_c
	decoded "two ranges: no other function" = "spin spin_c" functions range
}

# perf finds the function in both symbol tables, and has to be told which.
case_library()
{
	choose_count 2000
	filtered "$here/workload" "filter lib_spin #1 @ $here/libspin.so" "loop=$n" "lib=$n" "loop=$n"
	decoded "a range in a library: all its turns" = "$n" turns library lib_spin
	decoded "a range in a library: no other function" = lib_spin functions library
}

# Trace runs from outer() to syscalls(). Whether it has started must survive
# a sleep and a move to another CPU.
case_start_stop()
{
	choose_count 2000
	filtered "$workload" "start outer @ $workload, stop syscalls @ $workload" \
		"loop_b=$n" sleep=1 "loop_b=$n" calls=1 "loop=$n" sleep=1 "loop=$n" \
		"on=${cpus[-1]}" "loop=$n" syscalls=1 "loop_c=$n" "on=$first" "loop_c=$n"
	decoded "start and stop: only what ran between" = "0 $((3 * n)) 0" \
		turns start_stop spin_b spin spin_c
}

# The tracer wants its comparators in order of address, whatever the filters' order.
case_stop_start()
{
	choose_count 2000
	filtered "$workload" "stop syscalls @ $workload, start outer @ $workload" \
		"loop_b=$n" calls=1 "loop=$n" syscalls=1 "loop_c=$n"
	decoded "stop and start: only what ran between" = "0 $n 0" turns stop_start spin_b spin spin_c
}

run_cases 'range library start_stop stop_start' "$@"

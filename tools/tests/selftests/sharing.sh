#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Threads and recordings share a sink, and each gets its own trace, all of it.
#
# test: --kernel latest --perf latest
# test: recordings --board duo+soc600+static+tpiu
# test: recordings @ampere
# test: one_stream,threads,recordings @large_pages --perf latest
# soak: --kernel {lts,latest,rt,16k,64k} --perf latest
# soak: @ampere --perf latest

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# attach 'STEP...' 'STEP...': trace two running threads, one buffer each, on two
# CPUs of one sink. They must make $n turns of spin() and of spin_b().
attach()
{
	local pid second

	make_gates a b
	# shellcheck disable=SC2086 # lists of steps
	"$workload" "on=$first" tid=a.at read=a.go $1 + "on=$sibling" tid=b.at read=b.go $2 &
	await a
	pid=$tid
	await b
	second=$tid
	start_controlled "$case" -e cs_etm/contextid=1/u --per-thread -p "$pid"
	tell "$case" ping
	release a
	release b
	wait "$pid"
	finish_recording "$case" "$recorder"

	decoded "$case: cstrace, first thread" = "$pid:$n" cstrace_turns_by_thread "$case" spin
	decoded "$case: cstrace, second thread" = "$second:$n" cstrace_turns_by_thread "$case" spin_b
	whole "$case" "$case"
	# Before version 7, perf has a decoder for the first thread's buffer only.
	have "$(perf_7)" "perf 7 to decode two threads" || return
	decoded "$case: perf, first thread" = "$pid:$n" turns_by "$case" thread spin
	decoded "$case: perf, second thread" = "$second:$n" turns_by "$case" thread spin_b
}

case_threads()
{
	have "$sibling" "two CPUs on one sink" || return
	choose_count 200000
	attach "loop=$n" "loop_b=$n"
}

# Each thread starts its tracer while the other is stopping its own.
case_ping_pong()
{
	have "$sibling" "two CPUs on one sink" || return
	n=$((500 * 40))
	attach "repeat=500 loop=40 wake=1 wait" "repeat=500 wait loop_b=40 wake=0"
}

# One recording's CPUs write one stream into one buffer at a time.
case_one_stream()
{
	local copied

	have "$sibling" "two CPUs on one sink" || return
	choose_count 300000
	copied=$(counter "$sink" copied_bytes)
	# perf 7.3 records mappings only on the CPUs that it traces, so the exec must be on one.
	reader=${cpus[-1]} record one_stream -e cs_etm//u -C "$first,$sibling" -- taskset -c "$first" \
		"$workload" "loop=$n" + "on=$sibling" "loop_b=$n"
	# The other CPU traces on for a moment after perf has disabled the first.
	tap_cmp "one_stream: next to nothing is copied" $(($(counter "$sink" copied_bytes) - copied)) -lt 4096
	decoded "one_stream: perf sorts it" '=~' "^$first:$(about_n)\$" turns_by one_stream cpu spin
	decoded "one_stream: by CPU" '=~' "^$sibling:$(about_n)\$" turns_by one_stream cpu spin_b
	decoded "one_stream: so does cstrace" = "$((3 * n + 2)) $((3 * n + 2))" \
		profiled one_stream instructions spin spin_b
}

# two_recordings 'STEP...' 'STEP...' OPTION...: start "one" and "two" on two
# CPUs of one sink, and hold both at their gates. The options are for "one".
two_recordings()
{
	make_gates one two
	# shellcheck disable=SC2086 # a list of steps
	start_recording one -e cs_etm//u --per-thread "${@:3}" -- "$workload" tid=one.at read=one.go $1
	one=$recorder
	# shellcheck disable=SC2086
	reader=$sibling start_recording two -e cs_etm//u --per-thread -- \
		"$workload" tid=two.at read=two.go $2
	two=$recorder
	await one
	await two
}

# The first ends while the second runs, and the second goes on alone.
case_recordings()
{
	have "$sibling" "two CPUs on one sink" || return
	choose_count 200000
	make_gates alone
	two_recordings "loop=$n" "loop_b=$((2 * n)) tid=alone.at read=alone.go loop_c=5000"
	release two
	release one
	finish_recording one "$one"
	await alone
	release alone
	finish_recording two "$two"
	decoded "two recordings: the first is exact" = "$n 0 0" turns one spin spin_b spin_c
	decoded "two recordings: so is the second" = "0 $((2 * n)) 5000" turns two spin spin_b spin_c
	decoded "the first file holds its own ID alone" = "$(preferred_id "$first")" ids_present one
	decoded "and so does the second" = "$(preferred_id "$sibling")" ids_present two
}

case_one_fills()
{
	have "$sibling" "two CPUs on one sink" || return
	choose_count 2000000
	make_gates full
	two_recordings "loop=$n tid=full.at" "loop_b=$n" -m,64K
	kill -STOP "$one"
	release one
	release two
	await full
	finish_recording two "$two"
	kill -CONT "$one"
	finish_recording one "$one"
	decoded "one buffer fills: its recording has a gap" '=~' 'buffer full.*status 1$' verdict one
	decoded "one buffer fills: the other is exact" = $((3 * n + 2)) profiled two instructions spin_b
	whole "one buffer fills: the other" two
}

run_cases 'one_stream threads ping_pong recordings one_fills' "$@"

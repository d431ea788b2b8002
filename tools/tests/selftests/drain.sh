#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Sinks are drained while a task runs, so long runs are whole. Trace that is
# lost after all is counted and flagged. The "full_" cases are large and are run
# only when named.
#
# test:
# test: fits,outruns --board {duo,v9:4}+fast
# test: loop,stopped_reader @large_pages
# soak: full_calls,full_loop,full_three
# soak: --kernel {lts,latest,rt,16k,64k} --perf latest
# soak: loop,three,stopped_reader @{server,v9}
# soak: @{sysreg,ampere}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

tracing=/sys/kernel/tracing

# Sets bytes, copied, drains and losses to the sink's counters, less their old values.
sample_counters()
{
	bytes=$(($(counter "$sink" bytes) - bytes))
	copied=$(($(counter "$sink" copied_bytes) - copied))
	drains=$(($(counter "$sink" drains) - drains))
	losses=$(($(counter "$sink" losses) - losses))
}

# Begin to watch the counters and the tracepoints.
watch()
{
	bytes=0 copied=0 drains=0 losses=0
	sample_counters
	echo >"$tracing/trace"
	set_until_done "$tracing/events/csperf/enable" 1
}

fired()
{
	grep -c " csperf_$1: " "$tracing/trace"
}

# A sink is drained at each switch too, but only the timer does it in an interrupt.
timed_drains()
{
	grep -cE '\] d.[hH].* csperf_drain: ' "$tracing/trace"
}

# long_run 'STEP...' OPTION...: on the first CPU, with perf reading on the last.
long_run()
{
	watch
	# shellcheck disable=SC2086 # a list of steps
	reader=${cpus[-1]} record "$case" -e cs_etm//u --per-thread "${@:2}" -- \
		"$workload" "on=$first" $1
	sample_counters
}

# exact_loop TURNS OPTION...
exact_loop()
{
	choose_count "$1"
	long_run "loop=$n" "${@:2}"
	decoded "$case: all $n turns decode" = $((3 * n + 2)) profiled "$case" instructions spin
	whole "$case" "$case"
	tap_is "$case: no loss is counted" "$losses" 0
}

# exact_calls CALLS OPTION...
exact_calls()
{
	choose_count "$1"
	long_run "calls=$n" "${@:2}"
	decoded "$case: all calls decode" = "$n $((2 * n))" profiled "$case" calls middle leaf
	whole "$case" "$case"
}

# three_cpus TURNS
three_cpus()
{
	have "${other:+$stranger}" "three CPUs, and more than one sink" || return
	choose_count "$1"
	reader=${cpus[-1]} record "$case" -e cs_etm//u -- "$workload" "on=$first" "loop=$n" + \
		"on=$other" "loop_b=$n" + "on=$stranger" "loop_c=$n"
	n=$((3 * n + 2))
	decoded "$case: all turns decode" = "$n $n $n" profiled "$case" instructions spin{,_b,_c}
	whole "$case" "$case"
}

case_loop()
{
	exact_loop 12000000
	tap_cmp "the trace is larger than the buffer" "$bytes" -gt $((4 << 20))
	tap_cmp "drains are counted" "$drains" -ge 1
	tap_cmp "csperf_start fires" "$(fired start)" -ge 1
	tap_cmp "csperf_stop fires" "$(fired stop)" -ge 1
	tap_cmp "csperf_drain fires" "$(fired drain)" -ge 1
	tap_is "csperf_loss does not" "$(fired loss)" 0
	[[ $sink != tmc_etr* ]] || tap_is "one consumer on an ETR: no byte is copied" "$copied" 0
	[[ -e $devices/$sink/../of_node/arm,scatter-gather ]] || return 0
	tap_cmp "it fills contiguous windows" "$(grep -c 'direct=1 scattered=0' "$tracing/trace")" -ge 1
	tap_cmp "and scattered ones" "$(grep -c 'direct=1 scattered=1' "$tracing/trace")" -ge 1
}

case_three()
{
	three_cpus 3000000
}

case_full_loop()
{
	exact_loop 100000000
}

case_full_calls()
{
	exact_calls 2000000 -m,512K
	decoded "$case: perf agrees" = $((2 * n)) branches_from "$case" leaf+0x4
}

case_full_three()
{
	three_cpus 30000000
}

# For sources as fast as a server's. Each run begins after a sleep, and takes most of a buffer.
case_fits()
{
	local mode

	choose_count 7000000
	for mode in --inherit --per-thread; do
		reader=${cpus[-1]} record "fits$mode" -e cs_etm//u $mode -- "$workload" "on=$first" sleep=20 \
			"loop=$n"
		decoded "fits, $mode: all turns decode" = $((3 * n + 2)) profiled "fits$mode" instructions spin
		whole "fits, $mode" "fits$mode"
	done
	reader=${cpus[-1]} record both -e cs_etm//u -- "$workload" "on=$first" sleep=20 wake=1 "loop=$n" + \
		"on=$other" wait "loop_b=$n"
	decoded "fits, two CPUs: all turns decode" = "$((3 * n + 2)) $((3 * n + 2))" \
		profiled both instructions spin spin_b
	whole "fits, two CPUs" both
}

# perf shares the CPU, at a lower priority.
case_outruns()
{
	record outruns -e cs_etm//u -m,1M -- chrt -f 1 "$workload" loop=10000000
	decoded "outruns: a longer run marks its gap" '=~' 'buffer full.*status 1$' verdict outruns
}

case_off()
{
	set_parameter drain off
	long_run "loop=4000000 sleep=100 loop_c=1000" -m,128K
	tap_is "drain=off: no timer drains" "$(timed_drains)" 0
	tap_cmp "drain=off: the loss is counted" "$losses" -ge 1
	# If a switch comes before the sink wraps, it is the buffer that is too small.
	decoded "drain=off: and flagged" '=~' '(sink overrun|buffer full).*status 1$' verdict off
}

case_interval()
{
	local start=${EPOCHREALTIME/./} value

	set_parameter drain 20000
	# A fixed interval does not shorten for a small window, so leave it none.
	exact_loop 5000000 -m,16M
	tap_cmp "drain=20000: it drains" "$(timed_drains)" -ge 1
	tap_cmp "drain=20000: and no more often" "$(timed_drains)" -le \
		$(((${EPOCHREALTIME/./} - start) / 20000))
	for value in often -5 10x; do
		tap_like "drain=$value is refused, and changes nothing" \
			"$(set_parameter drain "$value" 2>&1; cat "$parameters/drain")" \
			'Invalid argument.20000$'
	done
}

case_stopped_reader()
{
	choose_count 2000
	watch
	make_gates a b
	start_controlled stopped -e cs_etm//u --per-thread -m,128K -- "$workload" \
		"loop_b=$n" tid=a.at read=a.go loop=2000000 tid=b.at read=b.go "loop_c=$n"
	await a
	kill -STOP "$recorder"
	release a
	await b
	kill -CONT "$recorder"
	tell stopped ping
	tell stopped ping
	release b
	finish_recording stopped "$recorder"
	sample_counters
	decoded "stopped reader: trace is whole before and after" = "$n $n" \
		turns stopped spin_b spin_c
	decoded "stopped reader: cstrace check reports the gap" '=~' 'buffer full.*status 1$' verdict stopped
	tap_cmp "stopped reader: the loss is counted" "$losses" -ge 1
	tap_cmp "stopped reader: csperf_loss fires" "$(fired loss)" -ge 1
}

run_cases 'loop three off interval stopped_reader' "$@"

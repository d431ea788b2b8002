#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# HW_ID records: a CPU announces itself once per stay on a sink, and at no
# other time. CPU n has ID 0x10 + 2n up to CPU 47, and no two CPUs share one.
#
# test:
# test: moves --kernel latest --perf latest
# test: moves --board mixed
# test: unique --board clusters:9x8 --online 48,56,64 --perf {lts,latest}
# test: returns @server
# soak: --kernel {lts,latest,rt,16k,64k} --perf latest
# soak: unique --board v9:128 --online 48,111,127 --perf {lts,latest}
# soak: returns,per_cpu,unique @{server,v9}
# soak: @{sysreg,ampere}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# CPU:PAYLOAD as a regex. Version 0.1, the sink's ID, the trace ID.
announcement()
{
	local id='[0-6][0-9a-f]'

	(($1 > 47)) || printf -v id %02x $((0x10 + 2 * $1))
	printf '%d:0x10000%08x%s' "$1" "$(<"$pmu/sinks/${default_sink[$1]}")" "$id"
}

# announced NAME FILE CPU...: the file has just these CPUs' records, in order.
announced()
{
	local cpu expected=()

	for cpu in "${@:3}"; do
		expected+=("$(announcement "$cpu")")
	done
	decoded "$1" '=~' "^${expected[*]}\$" hw_ids "$2"
}

# visit FILE 'CPU...' OPTION...
visit()
{
	local cpu visits=0

	choose_count 2000
	steps=()
	for cpu in $2; do
		steps+=("on=$cpu" "loop=$n" sleep=1)
		visits=$((visits + 1))
	done
	record "$1" -e cs_etm//u "${@:3}" -- "$workload" "${steps[@]}"
	decoded "$case: every turn decodes" = $((visits * n)) turns "$1" spin
	tap_is "$case: all IDs come back" "$(ids_used)" 0
}

case_moves()
{
	local a=$first b=$sibling x=$stranger

	have "${b:+$x}" "two CPUs on one sink and a third on another" || return
	visit moves "$a $b $a $b $x $x $b $a $b $x $a" --per-thread
	announced "per-thread: once per CPU and stay on a sink" moves \
		"$a" "$b" "$x" "$b" "$a" "$x" "$a"
}

case_returns()
{
	local a=$first x=$stranger

	have "$x" "two sinks" || return
	visit returns "$a $a $x $x $a $x $a" --per-thread
	announced "per-thread: at each change of sink" returns "$a" "$x" "$a" "$x" "$a"
}

case_per_cpu()
{
	visit per_cpu "${cpus[*]} ${cpus[*]}"
	decoded "per-CPU: once per CPU" = "${cpus[*]}" announcers per_cpu
}

case_unique()
{
	visit unique "${cpus[*]}" --per-thread
	announced "each CPU has its preferred ID and its sink's" unique "${cpus[@]}"
	decoded "each CPU's turns are its own" = "$(printf "%d:$n\n" "${cpus[@]}" | xargs)" \
		turns_by unique cpu spin
	decoded "no two CPUs share an ID" = "${#cpus[@]}" distinct_ids unique
}

run_cases 'moves per_cpu unique' "$@"

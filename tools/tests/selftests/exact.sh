#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Stock perf decodes exactly the branches that were taken, in each recording
# mode and through each sink. All but "sinks" holds for the in-tree drivers too.
#
# test:
# test: thread_static,thread_dynamic,cpu_static,cpu_dynamic --perf latest
# test: thread_static,thread_dynamic,cpu_static,cpu_dynamic --kernel latest --perf {lts,latest}
# test: thread_static,thread_dynamic,cpu_static,cpu_dynamic --drivers mainline
# test: sinks --board {juno,juno-r1,juno-r2,duo+soc600+static+tpiu,duo+etb}
# test: thread_static,sinks --board mixed
# test: one_cpu @defects
# test: thread_static,cpu_static @bouncing
# test: thread_static,cpu_static @bouncing_soc600
# test: thread_static,cpu_dynamic,system @server
# test: cpu_static,sinks @ampere
# test: thread_static,cpu_dynamic @large_pages{,_v9}
# soak: --kernel {lts,latest,rt,16k,64k} --perf latest
# soak: thread_static,thread_dynamic,cpu_static,cpu_dynamic --kernel latest --perf latest --drivers mainline
# soak: @{server,v9,sysreg,ampere}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# perf can drop the last branches of a record that does not end in an empty frame,
# and the in-tree drivers' do not. So let no preemption end one within a loop.
[[ ! -d /sys/module/coresight ]] || chrt -f -p 1 $$

# exact_tour NAME PROGRAM OPTION...: one thread visits every CPU.
exact_tour()
{
	plan_tour "${cpus[@]}"
	record "$case" -e cs_etm//u "${@:3}" -- "$2" "${steps[@]}"
	decoded "$1: turns on each CPU" = "$tour" turns_by "$case" cpu spin
}

case_thread_static()
{
	exact_tour "per-thread, static" "$workload" --per-thread
}

case_thread_dynamic()
{
	exact_tour "per-thread, dynamic" "$here/workload" --per-thread
}

case_cpu_static()
{
	exact_tour "per-CPU, static" "$workload"
}

case_cpu_dynamic()
{
	exact_tour "per-CPU, dynamic" "$here/workload"
}

case_system()
{
	exact_tour "-a" "$workload" -a
}

case_one_cpu()
{
	plan_tour "${cpus[@]}"
	record one -e cs_etm//u -C "$first" -- "$workload" "${steps[@]}"
	decoded "-C: that CPU and no other" = "${tour%% *}" turns_by one cpu spin
}

case_program()
{
	choose_count 500
	record program -e cs_etm//u --per-thread -- "$here/workload" \
		"calls=$n" "lib=$((n + 1))" "syscalls=$((n + 2))" sleep=20 "loop=$((n + 3))"
	decoded "calls, a library, system calls and a sleep" = \
		"$n $((2 * n)) $((n + 1)) $((n + 2)) $((n + 3))" \
		branches_from program middle+0x10 leaf+0x4 lib_spin+0x8 syscalls+0x14 spin+0x8
}

# Every sink, by name, from every CPU that reaches it.
case_sinks()
{
	local name feeders bytes

	for name in "${sinks[@]}"; do
		mapfile -t feeders < <(cpus_reaching "$name")
		((${#feeders[@]})) || continue
		plan_tour "${feeders[@]}"
		bytes=$(counter "$name" bytes)
		reader=${feeders[0]} record "$name" -e "cs_etm/@$name/u" --per-thread -- \
			"$workload" "${steps[@]}"
		decoded "@$name: turns on each CPU" = "$tour" turns_by "$name" cpu spin
		tap_cmp "@$name: the trace went there" "$(counter "$name" bytes)" -gt "$bytes"
	done
	tap_is "default sinks: an ETR, else the nearest" \
		"$(for name in "${cpus[@]}"; do cat "$pmu/cpu$name/default_sink"; done)" \
		"$(printf '%s\n' "${default_sink[@]}")"
}

run_cases 'thread_static thread_dynamic cpu_static cpu_dynamic system one_cpu program sinks' "$@"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Where the CPU has TRFCR, a trace holds no address of a level that the event left
# out. The case "wide" shows that the check would notice, and needs its fault.
#
# test: kernel,user,wide,guests @armv9
# test: unfiltered @large_pages
# soak: @{server,v9,sysreg}
# soak: --board v9:2+idle+vhe --kernel {lts,latest}
# soak: unfiltered --board clusters:1x2+vhe --kernel latest

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

kernel_address='Addr=0xFFFF[0-9A-F]{12}|EL[12]'

# The loop outlasts some timer ticks, and the sleep lets the CPU power down.
record_as_nobody()
{
	n=1000000
	set_until_done /proc/sys/kernel/perf_event_paranoid 2
	chmod 777 "$work" .
	taskset -c "$first" setpriv --reuid 65534 --regid 65534 --clear-groups \
		"$PERF" record -o "$1" -BN --no-bpf-event -m 8,128 -e cs_etm//u --per-thread -- \
		"$workload" syscalls=20 "loop=$n" sleep=50 syscalls=20 "loop=$n" &>"$1.log" ||
		tap_fail "$case: a user records" "$(<"$1.log")"
}

case_user()
{
	local exception

	record_as_nobody user
	decoded "a user's recording is exact" = $((6 * n + 4)) profiled user instructions spin
	for exception in Call 'Data Fault' IRQ; do
		decoded "it has the exception '$exception'" -gt 0 packets user "I_EXCEPT.* $exception;"
	done
	decoded "and no kernel address" = 0 packets user "$kernel_address"
}

case_wide()
{
	touch "$FAULT_DIR/wide-filter-ete$first"
	record_as_nobody wide
	rm "$FAULT_DIR/wide-filter-ete$first"
	decoded "with TRFCR wide open, the same check finds kernel addresses" -gt 40 \
		packets wide "$kernel_address"
}

case_kernel()
{
	record kernel -e cs_etm//k --per-thread -- "$workload" syscalls=20
	decoded "a kernel recording has kernel addresses" -gt 40 packets kernel "$kernel_address"
	decoded "and never enters user space" = 0 packets kernel EL0
}

# Before Linux 6.14, only a kernel at EL2 can set its guests' filter. Later, one at
# EL1 still cannot trace them into a TRBE.
case_guests()
{
	record host -e cs_etm//uH --per-thread -- "$workload" loop=1000
	decoded "exclude_guest: the host's code is traced" = 1000 turns host spin
	if [[ $(<"$pmu/format/contextid") == config:14 &&
	      ($(uname -r) == 6.1[23].* || $sink == trbe*) ]]; then
		mark_log
		tap_is "exclude_host is refused" \
			"$("$PERF" record -o guests -e cs_etm//uG true &>/dev/null || echo refused)" refused
		tap_like "with the cause" "$(new_log)" 'cannot (tell guests from the host|trace guests)'
		return
	fi
	record guests -e cs_etm//uG --per-thread -- "$workload" loop=1000
	decoded "exclude_host: none of the host's code is traced" = 0 packets guests 'I_ATOM|I_ADDR'
	decoded "though the tracer ran" -gt 0 packets guests I_ASYNC
}

# For a CPU that can run guests, and has no TRFCR to keep them out.
case_unfiltered()
{
	local in_guest='Addr=0x0*7777....;'

	mark_log
	record plain -e cs_etm//u -- "$workload" loop=1000
	decoded "perf's own exclude_guest: the host is traced" = 1000 turns plain spin
	tap_is "and nothing is logged" "$(new_log)" ''

	record both -e cs_etm//uGH --per-thread -- run-guest
	decoded "without exclude_guest the guest's code is traced" -gt 0 packets both "$in_guest"
	record host -e cs_etm//uH --per-thread -- run-guest
	decoded "with it none is" = 0 packets host "$in_guest"
	decoded "and the host's is, after each of its runs" = 10 profiled host calls after_guest
}

run_cases 'kernel user guests' "$@"

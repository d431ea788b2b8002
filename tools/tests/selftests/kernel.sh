#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Kernel trace, decoded through --kcore, and the u and k modifiers.
#
# test: both,user_only
# test: kernel_only,kernel_filter --kernel latest --perf latest
# soak: --kernel {lts,latest,rt,16k} --perf latest
# soak: @{server,v9,sysreg}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

call=__arm64_sys_getppid

# with_kernel MODIFIERS OPTION...
# Without context IDs, perf takes a kernel at EL1 for a guest's, and skips it.
with_kernel()
{
	choose_count 200
	record "$case" -e "cs_etm/contextid/$1" "${@:2}" --kcore --per-thread -- \
		"$workload" "loop=$n" "syscalls=$n"
	decoded "$case: perf finds each system call" = "$n" entries "$case" $call
}

case_both()
{
	with_kernel uk
	decoded "both: so does cstrace" = "$n" profiled both calls $call
	decoded "both: user space is exact too" = "$n" turns both spin
}

case_kernel_only()
{
	with_kernel k
	decoded "kernel_only: so does cstrace" = "$n" profiled kernel_only calls $call
	decoded "kernel_only: no user branch" = 0 branches_in kernel_only user
}

case_kernel_filter()
{
	with_kernel k --filter "filter $call"
	decoded "kernel_filter: no other function" = $call functions kernel_filter
}

case_user_only()
{
	choose_count 200
	record user -e cs_etm//u --per-thread -- "$workload" "syscalls=$n"
	decoded "user_only: each system call returns" = "$n" branches_from user syscalls+0x14
	decoded "user_only: no kernel context or address" = 0 packets user 'EL[12]|Addr=0xFFFF'
}

run_cases 'both kernel_only kernel_filter user_only' "$@"

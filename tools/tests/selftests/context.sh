#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# perf asks for context IDs by itself. Where there are none to give, it records
# all the same, and the trace holds no PID. "absent" is for a kernel without
# CONFIG_PID_IN_CONTEXTIDR.
#
# test:
# soak: --kernel {lts,latest,rt,16k} --perf latest
# soak: @{server,v9,sysreg}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# without_pids COMMAND...: perf runs under COMMAND, with no option but the event.
without_pids()
{
	local modifier file

	set_until_done /proc/sys/kernel/kptr_restrict 2
	for modifier in '' u; do
		file=plain$modifier
		choose_count 2000
		tap_check "$case: perf records cs_etm//$modifier" taskset -c "$first" "$@" "$PERF" record \
			-o $file --no-buildid --no-bpf-event -e "cs_etm//$modifier" -- "$workload" "loop=$n"
		decoded "$case: cs_etm//$modifier holds no PID" = 0 packets $file 'CID=0x0*[1-9a-f]|VMID=0x0*[1-9a-f]'
		decoded "$case: cstrace finds every turn of it" = $((3 * n + 2)) \
			profiled $file instructions spin
	done
	decoded "$case: so does perf, in user space" = "$n" turns $file spin
}

# The tracer is first left set to send them.
case_container()
{
	record host -e cs_etm//u -- "$workload" loop=1
	decoded "the root PID namespace gets PIDs" -gt 0 packets host 'CID=0x0*[1-9a-f]'
	without_pids unshare --pid --fork --mount-proc
}

# perf keeps the event running from one thread to the next, and the trace names neither.
case_threads()
{
	local mode

	for mode in --inherit -Se; do
		tap_check "threads, $mode: perf records" taskset -c "$first" unshare --pid --fork --mount-proc \
			"$PERF" record -o "threads$mode" --no-buildid --no-bpf-event -e cs_etm//u $mode -- \
			"$workload" mark + repeat=100 loop=10 yield + repeat=100 loop_b=20 yield
		decoded "threads, $mode: one has all of its turns" '=~' '^[1-9]:1000$' \
			cstrace_turns_by_thread "threads$mode" spin
		decoded "threads, $mode: and so has the other" '=~' '^[1-9]:2000$' \
			cstrace_turns_by_thread "threads$mode" spin_b
	done
}

case_absent()
{
	without_pids env
}

run_cases 'container threads' "$@"

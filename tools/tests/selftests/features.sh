#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each tracer option has its effect in the trace, has none when it is off, and
# leaves the count of branches exact.
#
# test: --kernel latest --perf latest
# test: timestamp,contextid,pause @server
# soak: --kernel {lts,latest,rt,16k,64k} --perf latest
# soak: @{server,v9,sysreg}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# traced FILE TERMS: record the same work, with options.
traced()
{
	n=5000
	record "$1" -e "cs_etm/$2/u" --per-thread -- "$workload" tid=tid "loop=$n" "calls=$n"
	decoded "cs_etm/$2/: counts are exact" = "$n $((2 * n))" branches_from "$1" spin+0x8 leaf+0x4
	decoded "cs_etm/$2/: cstrace agrees" = "$((3 * n + 2)) $((4 * n))" \
		profiled "$1" instructions spin leaf
}

# Addresses that the work needs: one for each return, and none for the 4n
# direct branches or more. Start-up and interrupts add fewer than n.
addresses='I_ADDR_'

case_plain()
{
	traced plain ''
	decoded "no option: no timestamp, cycle count or context ID" = 0 \
		packets plain 'I_TIMESTAMP|I_CCNT|CID='
	decoded "no option: an address for each return" -ge $((3 * n)) packets plain $addresses
	decoded "no option: none for a direct branch" -lt $((4 * n)) packets plain $addresses
}

case_timestamp()
{
	traced often timestamp,ts_interval=6
	decoded "ts_interval=6: timestamps are frequent" -ge 500 packets often I_TIMESTAMP
	decoded "timestamps rise" = rising timestamp_order often
	traced seldom timestamp,ts_interval=15
	decoded "ts_interval=15: there are timestamps" -ge 1 packets seldom I_TIMESTAMP
	decoded "ts_interval=15: they are rare" -lt 500 packets seldom I_TIMESTAMP
}

# The work takes about 190,000 cycles, with the kernel's. Syncs and exceptions add some 90.
case_levels()
{
	set_parameter timestamp_levels 1
	traced seven timestamp=7
	decoded "timestamp=7: one in 64 cycles" -ge 2000 packets seven I_TIMESTAMP
	traced ten timestamp=10
	decoded "timestamp=10: one in 512 cycles" -ge 250 packets ten I_TIMESTAMP
	decoded "timestamp=10: and no more" -lt 1200 packets ten I_TIMESTAMP
	traced syncs timestamp=15
	decoded "timestamp=15: only at syncs" -lt 200 packets syncs I_TIMESTAMP
}

case_contextid()
{
	traced contextid contextid
	decoded "contextid: the trace names the thread" = "$(printf 'CID=0x%08x' "$(<tid)")" \
		packet_values contextid 'CID=0x[0-9a-f]+'
}

case_cycacc()
{
	traced fine cycacc,cc_threshold=16
	decoded "cc_threshold=16: the tracer uses it" = CC_THRESHOLD=0x10 \
		packet_values fine 'CC_THRESHOLD=0x[0-9a-f]+'
	decoded "cc_threshold=16: many cycle counts" -ge 1000 packets fine I_CCNT
	traced coarse cycacc
	decoded "cycacc: the default threshold is 256" = CC_THRESHOLD=0x100 \
		packet_values coarse 'CC_THRESHOLD=0x[0-9a-f]+'
	decoded "cycacc: there are cycle counts" -ge 10 packets coarse I_CCNT
}

case_branch_broadcast()
{
	traced broadcast branch_broadcast
	decoded "branch_broadcast: an address for each taken branch" -ge $((8 * n)) \
		packets broadcast $addresses
}

case_retstack()
{
	traced retstack retstack
	decoded "retstack: no address for a predicted return" -lt "$n" packets retstack $addresses
}

case_enable()
{
	choose_count 2000
	make_gates a b
	start_controlled enable -e cs_etm//u --per-thread -D -1 -- "$workload" \
		"loop_b=$n" tid=a.at read=a.go "loop=$n" tid=b.at read=b.go "loop_c=$n"
	await a
	tell enable enable
	release a
	await b
	tell enable disable
	release b
	finish_recording enable "$recorder"
	decoded "enabled in mid-run: only what ran meanwhile" = "0 $n 0" turns enable spin_b spin spin_c
}

# getsid() resumes the trace and getppid() pauses it.
case_pause()
{
	local resume=syscalls:sys_enter_getsid/aux-action=resume/
	local pause=syscalls:sys_enter_getppid/aux-action=pause/

	have "$(perf_7)" "perf 7 for aux-action" || return
	choose_count 2000
	record pause -e "{cs_etm/aux-action=start-paused/u,$resume,$pause}" --per-thread -- \
		"$workload" repeat=3 "loop_b=$n" mark "loop=$n" syscalls=1 "loop_c=$n"
	decoded "pause and resume: only what ran between" = "0 $((3 * n)) 0" \
		turns pause spin_b spin spin_c
}

run_cases 'plain timestamp levels contextid cycacc branch_broadcast retstack enable pause' "$@"

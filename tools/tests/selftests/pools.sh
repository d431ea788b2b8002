#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Trace-ID pools: reserved IDs are left alone, and a pool that runs dry says so
# and disturbs nobody.
#
# test:
# soak: --kernel {lts,latest,rt,16k} --perf latest
# soak: reserved,overlap @{server,v9}
# soak: @{sysreg,ampere}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

pool()
{
	echo "$(<"$devices/$sink/trace_ids_used") used, $(<"$devices/$sink/trace_ids_free") free"
}

case_reserved()
{
	tap_is "an idle pool" "$(pool)" "0 used, 111 free"
	set_parameter reserved_ids 1-0x6e
	tap_is "reserved IDs are not free" "$(pool)" "0 used, 1 free"
	choose_count 2000
	record reserved -e cs_etm//u --per-thread -- "$workload" "loop=$n"
	decoded "only the ID that is left is used" = 0x6f ids_present reserved
	decoded "and it decodes" = "$n" turns reserved spin
}

case_exhausted()
{
	have "$sibling" "two CPUs on one sink" || return
	set_parameter reserved_ids 2-111
	choose_count 2000
	make_gates a
	start_recording exhausted -e cs_etm//u --per-thread -- "$workload" \
		"loop=$n" tid=a.at read=a.go "loop=$n" "on=$sibling" "loop_b=$n" "on=$first" "loop_c=$n"
	await a
	tap_is "only a CPU that was visited has an ID" "$(pool)" "1 used, 0 free"
	refused "no free ID" "open ENOSPC" "$sink has no free trace ID.* 1 in use" -c "$sibling"
	mark_log
	release a
	finish_recording exhausted "$recorder"
	decoded "the running recording loses only the CPU without an ID" = "$((2 * n)) 0 $n" \
		turns exhausted spin spin_b spin_c
	decoded "cstrace check tells of that" '=~' 'no trace ID.*status 1$' verdict exhausted
	tap_like "and so does the log" "$(new_log)" "$sink"
	tap_is "the ID comes back" "$(pool)" "0 used, 1 free"
	tap_is "and the other CPU can have it" "$(try-event -c "$sibling")" ok
}

case_overlap()
{
	have "$stranger" "two sinks" || return
	set_parameter reserved_ids 2-111
	choose_count 2000
	mark_log
	record overlap -e cs_etm//u --per-thread -- "$workload" repeat=3 \
		"on=$first" "loop=$n" "on=$stranger" "loop_b=$n"
	tap_is "one ID on two sinks: logged once" "$(new_log | grep -c cstrace)" 1
	decoded "one ID on two sinks: cstrace decodes it" = "$((9 * n + 6)) $((9 * n + 6))" \
		profiled overlap instructions spin spin_b
}

run_cases 'reserved exhausted overlap' "$@"

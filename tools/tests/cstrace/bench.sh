#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cstrace's speed beside perf's on the same files, and how it grows with the file.
#
# bench:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"

# measure COMMAND...: the least elapsed ms, CPU ms and peak KiB of three runs.
measure()
{
	local TIMEFORMAT='%3R %3U %3S' times

	for _ in 1 2 3; do
		times=$({ time /usr/bin/time -o peak -f %M "$@" >/dev/null 2>&1; } 2>&1) || return
		echo "$times $(<peak)"
	done | awk 'function least(i, value) { if (NR == 1 || value < best[i]) best[i] = value }
		{ least(1, $1); least(2, $2 + $3); least(3, $4) }
		END { if (NR == 3) printf "%d %d %d\n", 1000 * best[1], 1000 * best[2], best[3] }'
}

profile()
{
	measure "$program" profile --symfs symfs "$1.data" "${@:2}"
}

ratio()
{
	awk -v a="$1" -v b="$2" 'BEGIN { printf "%.1f", a / b }'
}

set_up bench
tap_check "the guest records" boot --stats "$work/stats" -- ./guest-bench.sh
for name in calls program calls-x10; do
	tap_check "$name decodes without a gap" cstrace check $name
	tap_diag "$name: $(cstrace check $name | tail -n 1)"
done

tap_is "the instructions are those that the model traced" \
	"$(for name in calls program calls-x10; do cstrace check $name; done |
		awk '$1 == "whole:" { sum += $4 } END { print "traced_instructions", sum }')" \
	"$(grep '^traced_instructions ' stats)"

for name in calls program; do
	read -r ours our_cpu _ < <(profile $name)
	tap_cmp "$name: cstrace profile runs" "$ours" -gt 0
	tap_diag "$name: cstrace profile: $ours ms on $(nproc) cores, $our_cpu ms of CPU"
	for version in lts latest; do
		read -r theirs their_cpu _ < <(measure "$("$toolchain" path perf-$version)" report \
			-i $name.data --symfs symfs --itrace=i1000i --stdio)
		tap_diag "$name: perf $version: $theirs ms, $(ratio "$theirs" "$ours") times as long," \
			"and $(ratio "$their_cpu" "$our_cpu") times the CPU"
		tap_cmp "$name: at least twice as fast as perf $version" "$theirs" -ge $((2 * ours))
	done
done

read -r _ small_cpu small_peak < <(profile calls)
read -r _ large_cpu large_peak < <(profile calls-x10)
tap_diag "ten times the trace: $(ratio "$large_cpu" "$small_cpu") times the CPU," \
	"peak memory $small_peak and $large_peak KiB"
tap_cmp "time grows in proportion, within a fifth" "$large_cpu" -le $((12 * small_cpu))
tap_cmp "peak memory stays level, within a quarter" "$large_peak" -le $((small_peak * 5 / 4))
tap_done

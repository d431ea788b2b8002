#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cstrace's speed beside perf's and its own first release's, on the trace of an
# interpreter, and how it grows with the file.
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

# run PROGRAM COMMAND NAME JOBS
run()
{
	measure "$1" "$2" --symfs symfs "$3.data" -j "$4" -o /dev/null
}

# at_least NAME RATIO MS MS: the first time is at least RATIO times the second.
at_least()
{
	local ratio

	ratio=$(awk -v a="$3" -v b="$4" 'BEGIN { printf "%.2f", a / b }')
	tap_check "$1 at least $2 times" awk "BEGIN { exit !($ratio >= $2) }"
	tap_diag "$ratio times: $3 ms and $4 ms"
}

# shellcheck disable=SC2317 # tap_check calls it
build_release()
{
	mkdir release &&
		git -C "$top" archive 874ea89 tools/cstrace include/uapi | tar -x -C release &&
		make -s -C release/tools/cstrace -j"$(nproc)" O="$work/release"
}

set_up bench
helpers stages
tap_check "the first release builds" build_release
tap_check "the guest records" boot --memory 2048 --stats "$work/stats" -- ./guest-bench.sh
for name in gawk gawk-x10; do
	tap_check "$name decodes without a gap" cstrace check $name
	tap_diag "$name: $(cstrace check $name | tail -n 1)"
done
tap_cmp "the smaller has at least 30 MB of trace" \
	"$(cstrace check gawk | awk '$1 == "whole:" { print $2 }')" -ge 30000000
tap_is "the instructions are those that the model traced" \
	"$(for name in gawk gawk-x10; do cstrace check $name; done |
		awk '$1 == "whole:" { sum += $4 } END { printf "traced_instructions %.0f", sum }')" \
	"$(grep '^traced_instructions ' stats)"
tap_diag "$("${program%/*}/stages" symfs gawk.data)"

read -r _ small small_peak < <(run "$program" profile gawk 1)
for version in lts latest; do
	read -r _ theirs _ < <(measure "$("$toolchain" path perf-$version)" report \
		-i gawk.data --symfs symfs --itrace=i1000i --stdio)
	at_least "CPU time: profile -j1 beats perf $version" 50 "$theirs" "$small"
done
for command in branches timeline; do
	read -r _ theirs _ < <(run release/cstrace $command gawk 1)
	read -r _ ours _ < <(run "$program" $command gawk 1)
	at_least "CPU time: $command -j1 beats the first release" 2 "$theirs" "$ours"
done

read -r one large large_peak < <(run "$program" profile gawk-x10 1)
read -r two _ two_peak < <(run "$program" profile gawk-x10 2)
at_least "elapsed time: two threads beat one" 1.7 "$one" "$two"
tap_cmp "ten times the trace takes ten times as long, within a fifth" "$large" -le $((12 * small))
tap_diag "$large ms and $small ms"
tap_cmp "and less than 64 MiB" $((large_peak > two_peak ? large_peak : two_peak)) -lt 65536
tap_diag "$large_peak KiB, $two_peak KiB on two threads, and $small_peak KiB for the smaller"
tap_done

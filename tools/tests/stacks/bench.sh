#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The speed of each report beside that of release 70378d8, on an interpreter's trace with
# timestamps, and its memory at ten times the size.
#
# bench:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/../cstrace/lib.sh"
restart_inside "$@"

# measure PROGRAM TURNS ARGUMENT...: CPU ms and peak KiB.
measure()
{
	local TIMEFORMAT='%3U %3S'

	{ time /usr/bin/time -o peak -f %M "$1" "${@:3}" --symfs symfs "gawk-$2.data" -j 1 \
		-o /dev/null 2>/dev/null; } 2>&1 | awk '{ printf "%d ", 1000 * ($1 + $2) }'
	cat peak
}

# race PERCENT ARGUMENT...: the release takes at least that share of our time, at the best of five.
race()
{
	local ours=999999 theirs=999999 time small large

	for _ in 1 2 3 4 5; do
		read -r time _ < <(measure release/cstrace 300000 "${@:2}")
		theirs=$((time < theirs ? time : theirs))
		read -r time large < <(measure "$program" 300000 "${@:2}")
		ours=$((time < ours ? time : ours))
	done
	read -r _ small < <(measure "$program" 30000 "${@:2}")
	tap_cmp "${*:2}: the release takes at least $1% of its CPU time" $((100 * theirs / ours)) -ge "$1"
	tap_cmp "${*:2}: ten times the trace takes at most a quarter more memory" "$large" -le $((small * 5 / 4))
	tap_diag "$ours ms, and the release $theirs ms; $small KiB and $large KiB"
}

# shellcheck disable=SC2317 # tap_check calls it
build_release()
{
	mkdir release &&
		git -C "$top" archive 70378d8 tools/cstrace include/uapi debian/changelog | tar -x -C release &&
		make -s -C release/tools/cstrace -j"$(nproc)" O="$work/release"
}

set_up reports-bench
cp "$top/tools/tests/stacks/guest-bench.sh" .
tap_check "the release builds" build_release
tap_check "the guest records" boot --board v9:4 --memory 2048 --timeout 3000 -- ./guest-bench.sh
tap_is "both find the same in it" "$(cstrace check gawk-300000 | tail -n 1)" \
	"$(release/cstrace check --symfs symfs gawk-300000.data | tail -n 1)"

race 200 calls --symbol free
race 200 last
race 200 export --format folded
# A tenth is noise.
for report in check profile 'profile --inclusive' branches timeline 'timeline --format perfetto' \
	'export --format pprof' 'export --format llvm --object symfs/usr/bin/gawk'; do
	# shellcheck disable=SC2086 # several words
	race 90 $report
done
tap_done

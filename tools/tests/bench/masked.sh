#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# masked.sh 'SIZE...' CASE...
# The recordings of irqs-off.sh. Each lies between two stamps, and is announced by
# a line "masked NAME.SIZE".

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/../selftests/lib/test.sh"

read -ra sizes <<<"$1"
shift

# About 10 MiB of trace
turns=25000000

# at_each_size OPTION... -- STEP...
at_each_size()
{
	local size

	for size in "${sizes[@]}"; do
		"$workload" stamp
		reader=${cpus[-1]} record "$case" -e cs_etm//u "-m,$size" "$@"
		"$workload" stamp
		# A snapshot of the in-tree drivers may be nearly empty.
		[[ $case == snapshot && -d /sys/module/coresight ]] ||
			tap_cmp "$case, $size: there is trace" "$(stat -c %s "$case")" -ge 131072
		echo "masked $case.$size"
		rm "$case"
	done
}

case_alone()
{
	at_each_size --per-thread -- "$workload" "on=$first" loop=$turns
}

case_snapshot()
{
	at_each_size --per-thread -Se -- "$workload" "on=$first" loop=$turns
}

case_shared()
{
	at_each_size -C "$first,$sibling" -- "$workload" "on=$first" loop=$turns + \
		"on=$sibling" loop=$turns
}

run_cases 'alone snapshot shared' "$@"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# An ETR that writes through a CATU.
#
# test: @ampere
# test: windows @harsh
# soak: @ampere --kernel {debug,latest,16k}

# shellcheck source=tools/tests/selftests/stress/lib/stress.sh
. "$(dirname "$0")/lib/stress.sh"

# Sets etr, and cpu to the last that it serves.
find_catu()
{
	etr=$(basename "$(realpath -qe "$devices/catu0/connections/in:0")")
	have "$etr" "a CATU" && cpu=$(cpus_reaching "$etr" | tail -n 1)
}

case_windows()
{
	local etr cpu mode copied

	find_catu || return 0
	copied=$(counter "$etr" copied_bytes)
	for mode in thread scattered; do
		records "mode $mode is exact through a CATU" 'exact exact' $mode "$cpu" sleep=5 "$cpu"
	done
	tap_is "no byte is copied" "$(counter "$etr" copied_bytes)" "$copied"
	records "so is a snapshot" 'exact exact' snapshot "$cpu" sleep=5 "$cpu"
}

case_absent()
{
	local etr cpu hardware driver

	find_catu || return 0
	hardware=$(realpath "$devices/catu0/..")
	driver=$(realpath "$hardware/driver")
	records "its driver stays during a recording" 'exact exact' \
		thread "$cpu" 'run=! rmmod csperf-catu 2>/dev/null' "$cpu"
	records "unbinding it is a gap" 'exact none gap:removed' \
		thread "$cpu" "run=echo ${hardware##*/} >$driver/unbind" "$cpu"

	tap_check "its driver unloads" rmmod csperf-catu
	mark_log
	records "without that, the ETR is refused" 'refused ENODEV' cpu "$cpu"
	logged "a line names the remedy" "$etr writes through a CATU${line}load csperf-catu"
	modprobe csperf-catu
	records "with it again, a recording is exact" exact cpu "$cpu"
}

run_cases 'windows absent' "$@"

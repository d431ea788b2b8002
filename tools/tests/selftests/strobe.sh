#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Strobing traces one window in each period, and what lies between is no gap.
#
# The shares are those of a CPU that runs one instruction a cycle, give or take
# the time in the kernel. The case "counters" needs a tracer with three.
#
# test:
# test: preset,counters @armv9
# soak: @{server,v9,sysreg}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# about NAME VALUE QUESTION FILE [ARG...]: the answer is within a fifth of VALUE.
about()
{
	decoded "$1: not far below $2" -gt $(($2 * 4 / 5)) "${@:3}"
	decoded "$1: not far above $2" -lt $(($2 * 6 / 5)) "${@:3}"
}

# Per CPU, so that perf asks for timestamps and context IDs as well.
case_preset()
{
	record preset -e cs_etm/autofdo,preset=3/u -- "$workload" loop=1000000
	about "preset 3: perf finds one turn in 8" 125000 turns preset spin
	about "preset 3: so does cstrace" 375000 profiled preset instructions spin
	about "preset 3: windows of 5000 cycles" 75 packets preset I_TRACE_ON
	decoded "timestamps rise" = rising timestamp_order preset
	whole "preset 3" preset
}

# Each round is shorter than a window. Begun afresh, the counters would trace all.
case_slices()
{
	record slices -e cs_etm/strobe_window=20000,strobe_period=10/u --per-thread -- \
		"$workload" repeat=200 loop=5000 sleep=1
	decoded "short time slices: some turns are traced" -gt 30000 turns slices spin
	decoded "short time slices: the period runs on across them" -lt 250000 turns slices spin
	whole "short time slices" slices
}

case_counters()
{
	record counters --per-thread \
		-e cs_etm/strobe_window=10000,strobe_period=4,timestamp,ts_interval=8/u -- \
		"$workload" loop=1000000
	about "beside ts_interval: one turn in 4" 250000 turns counters spin
	about "beside ts_interval: a timestamp in 256 traced cycles" 2930 packets counters I_TIMESTAMP
}

# As programs do that were written for the in-tree drivers.
case_configfs()
{
	local params=config/cs-syscfg/features/strobing/params

	mkdir config && mount -t configfs none config
	tap_is "configfs: the defaults" "$(cat $params/{window,period}/value | xargs)" '0x1388 0x2710'
	echo 0x400 >$params/window/value
	echo 4 >$params/period/value
	tap_is "configfs: values out of range are refused" \
		"$({ echo 1 >$params/period/value; echo 65536 >$params/window/value; } 2>&1 |
			grep -c 'out of range')" 2
	tap_is "configfs: the others read back" "$(cat $params/{window,period}/value | xargs)" '0x400 0x4'
	record configfs -e cs_etm/autofdo/u --per-thread -- "$workload" loop=1000000
	about "configfs: one turn in 4" 250000 turns configfs spin
	about "configfs: windows of 1024 cycles" 750 packets configfs I_TRACE_ON
	umount config
	tap_check "configfs: the module unloads" modprobe -r csperf-syscfg
	tap_check "configfs: and loads again" modprobe csperf-syscfg
}

case_refusals()
{
	local autofdo

	autofdo=$(<"$pmu/events/autofdo")
	refused "preset 10" "open EINVAL" 'preset goes from 0 to 9' "$autofdo" preset=10
	refused "a period of 1" "open EINVAL" 'start at 2' strobe_period=1
	refused "ts_interval on two counters" "open EOPNOTSUPP" 'no counter left for ts_interval' \
		-c "$first" "$autofdo" timestamp ts_interval=8
}

run_cases 'preset slices configfs refusals' "$@"

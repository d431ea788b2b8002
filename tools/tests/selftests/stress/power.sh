#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# CPU hotplug, idle and system sleep.
#
# test: late,replug,newcomer,hotplug,idle,suspend @late
# test: replug,newcomer @armv9
# soak: late,replug,hotplug,idle,suspend @late @full
# soak: late,replug,hotplug,idle,suspend @late_server

# shellcheck source=tools/tests/selftests/stress/lib/stress.sh
. "$(dirname "$0")/lib/stress.sh"

cpu_dir=/sys/devices/system/cpu

# For a machine that was booted with maxcpus=1. Leaves the second CPU online.
case_late()
{
	local online=$cpu_dir/cpu1/online

	have "$(grep -sx 0 $online)" "a CPU 1 that has never been online" || return 0
	tap_check "a CPU that has never been online shows no tracer" test ! -e "$pmu/cpu1"
	mark_log
	records "if it comes up during a recording, it is a gap there" \
		'exact none exact gap:no-path' thread 0 "run=echo 1 >$online" 1 0
	logged "a line names that CPU" "untraced on CPU 1: it was offline"
	read_topology
	tap_is "it now has a tracer with a sink" "${cpus[*]}" '0 1'
	all_well "a late CPU"
}

case_replug()
{
	local cpu=${cpus[-1]} mode
	local online=$cpu_dir/cpu$cpu/online

	for mode in thread snapshot task sharing; do
		records "mode $mode goes on when its CPU is back" 'exact exact( \+context)?' \
			$mode "$cpu" "run=echo 0 >$online && echo 1 >$online" "$cpu"
	done
}

# perf opens no event for a CPU that is offline, though it was asked for all.
case_newcomer()
{
	local cpu=${cpus[-1]} mode
	local online=$cpu_dir/cpu$cpu/online

	for mode in --inherit --all-cpus; do
		make_gates "gate$mode"
		echo 0 >"$online"
		start_recording "new$mode" -e cs_etm//u $mode -- "$workload" loop=1000 \
			"tid=gate$mode.at" "read=gate$mode.go" "on=$cpu" loop_b=1000
		await "gate$mode"
		mark_log
		echo 1 >"$online"
		release "gate$mode"
		finish_recording "new$mode" "$recorder"
		decoded "$mode: a CPU that comes online is a gap" '=~' 'no path.*status 1$' verdict "new$mode"
		logged "$mode: a line names it" "CPU $cpu is not traced"
	done
}

case_hotplug()
{
	local times

	times=$(figure 12 500)
	survives "$times hotplugs during recordings" hotplug "$times"
	all_well hotplug
}

# How often a CPU has asked firmware to power it down. Linux counts an attempt as
# rejected if the call returns, as it does in QEMU.
power_downs()
{
	local state=$cpu_dir/cpu$1/cpuidle/state1

	echo $(($(<"$state/usage") + $(<"$state/rejected")))
}

case_idle()
{
	local cpu=${cpus[-1]} before mode

	have "$(ls -d "$cpu_dir/cpu$cpu/cpuidle/state1" 2>/dev/null)" \
		"an idle state that powers the CPU down" || return 0
	# The timer that drains a sink would keep the CPU from idling for long.
	set_parameter drain 100000
	mark_log
	for mode in cpu thread; do
		before=$(power_downs "$cpu")
		records "mode $mode is exact across power-downs" 'exact exact exact exact' \
			$mode "$cpu" sleep=300 "$cpu" sleep=300 "$cpu" sleep=300 "$cpu"
		tap_cmp "the CPU did power down" "$(power_downs "$cpu")" -gt "$before"
	done
	tap_is "nothing is logged" "$(new_log)" ''
}

# An alarm that comes too early fails the attempt, rather than leave us asleep.
suspend_once()
{
	local alarm=/sys/class/rtc/rtc0/wakealarm seconds count

	for seconds in 2 6 12 24 48; do
		echo 0 >$alarm
		count=$(</sys/power/wakeup_count)
		echo "$count" >/sys/power/wakeup_count && echo "+$seconds" >$alarm &&
			echo freeze >/sys/power/state && return
	done 2>/dev/null
	return 1
}

case_suspend()
{
	local cpu=${cpus[-1]} mode

	have "$(grep -s freeze /sys/power/state)" "suspend to idle" || return 0
	have "$(ls /sys/class/rtc/rtc0/wakealarm 2>/dev/null)" "an alarm clock" || return 0
	export -f suspend_once
	tap_check "the system suspends with no recording" suspend_once
	for mode in $(figure thread 'thread snapshot task sharing'); do
		records "mode $mode goes on after a system suspend" \
			'exact exact( gap:removed)?( \+context)?' \
			"$mode" "$cpu" run=suspend_once "$cpu"
	done
	records "a CPU-wide recording flags the suspend, and goes on" 'exact exact gap:removed' \
		cpu "$cpu" run=suspend_once "$cpu"
	all_well suspend
}

run_cases 'replug newcomer hotplug idle suspend' "$@"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The black box, without a crash. It needs reserve_mem=96M:2M:csperf.
#
# test: running,replug @armv9
# soak: running,late,unbind @late
# soak: @stress @boxed --board clusters:2x1+idle+clusterpower+etf=0+writeback
# soak: running,unbind @stress @full --board {duo,v9:2+acpi}+idle --append reserve_mem=160M:2M:csperf
# soak: @boxed --board {duo,v9:2} --kernel {latest,rt,16k}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

box()
{
	cstrace blackbox "$@" 2>&1
}

case_running()
{
	tap_like "at first there is nothing to save" "$(box save -o none)" 'holds no trace'
	tap_like "it starts" "$(box start)" 'traces [1-9]'
	tap_like "but only once" "$(box start)" 'on already'
	tap_like "only root can read it" \
		"$(setpriv --reuid 65534 cat /dev/csperf-blackbox 2>&1)" 'Permission denied'
	tap_like "its module stays" "$(rmmod csperf-blackbox 2>&1)" 'in use'
	refused "perf" "open EBUSY" "cstrace blackbox stop" -c "$first"

	tap_like "it is saved, and on again" "$(box save -o saved)" 'wrote saved.*traces'
	decoded "last finds no crash" '=~' '^the kernel did not crash' run_cstrace saved last

	box stop
	tap_like "a stop leaves nothing" "$(box status)" '^off, with [0-9]+ MiB at 0x[0-9a-f]+$'
	tap_is "and perf can trace again" "$(try-event -c "$first")" ok
	tap_check "the module unloads" rmmod csperf-blackbox
}

# Not for the debug kernel, whose checkers soon overwrite a ring.
case_replug()
{
	local cpu=${cpus[-1]}
	local online=/sys/devices/system/cpu/cpu$cpu/online

	box start --buffer 4M >/dev/null
	echo 0 >"$online"
	echo 1 >"$online"
	choose_count 20
	"$workload" "on=$cpu" "syscalls=$n" sleep=30 "syscalls=$n"
	box save -o replugged >/dev/null
	decoded "after hotplug and idle, the trace has every call" = $((2 * n)) \
		profiled replugged calls __arm64_sys_getppid
	box stop
	rmmod csperf-blackbox
}

# For a machine that was booted with maxcpus=1.
case_late()
{
	local online=/sys/devices/system/cpu/cpu1/online

	echo 0 >$online
	box start >/dev/null
	mark_log
	echo 1 >$online
	sleep 1
	tap_like "a CPU that comes later with no ETR is named" "$(new_log)" 'does not trace CPU 1'
	box stop
	rmmod csperf-blackbox
}

case_unbind()
{
	local hardware driver

	hardware=$(realpath "$devices/$sink/..")
	driver=$(realpath "$hardware/driver")
	box start --buffer 4M >/dev/null
	echo "${hardware##*/}" >"$driver/unbind"
	echo "${hardware##*/}" >"$driver/bind"
	tap_like "it outlasts the unbinding of a sink" "$(box status)" '^on'
	box stop
	tap_is "no trace ID is left behind" "$(ids_used)" 0
	tap_check "the module unloads" rmmod csperf-blackbox
}

run_cases 'running replug unbind' "$@"

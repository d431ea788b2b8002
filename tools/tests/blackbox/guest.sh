#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guest.sh CRASH...: each boot saves the trace of the crash before it, and makes the next.
# The boots print one TAP stream between them.

# shellcheck source=tools/tests/selftests/tap.sh
. /usr/libexec/csperf/selftests/tap.sh

crashes=("$@" '')
next=${crashes[CSBOARD_BOOT]} previous=${crashes[CSBOARD_BOOT - 1]}
[[ ! -e count ]] || read -r tap_count tap_failures <count

save()
{
	tap_like "$1: a start does not destroy the trace" "$(cstrace blackbox start 2>&1)" \
		'has not been saved'
	[[ $1 != null ]] || cat /dev/csperf-blackbox >region
	if [[ $1 == recipe ]]; then
		bash -e blackbox-save.sh >recipe.out 2>recipe.err
		tap_is "recipe: it saves and reads" $? 0
	else
		tap_check "$1: it is saved" cstrace blackbox save -o "$1"
	fi
}

crash()
{
	tap_check "$1: the black box starts" bash -e blackbox-start.sh
	modprobe csperf-crash
	echo "$tap_count $tap_failures" >count
	taskset -c 1 dd if=/dev/zero of=/dev/null bs=1 &
	taskset -c 2 bash -c 'while :; do :; done' &
	taskset -pc 0 $$ >/dev/null
	sleep 0.2
	case $1 in
	recipe) eval "$(<blackbox-crash.sh)" ;;
	init) rmmod csperf-crash && modprobe csperf-crash at_init=1 ;;
	restart) echo b >/proc/sysrq-trigger ;;
	*) echo "${1/twice/null}" >/sys/module/csperf_crash/parameters/by ;;
	esac
}

tap_like "the kernel's place is random" "$(dmesg | grep KASLR)" 'KASLR enabled'
if [[ $next == idle ]]; then
	echo "$tap_count $tap_failures" >count
	busybox reboot -f
	tap_fail "the guest reboots"
fi
[[ -z $previous ]] || save "${previous/idle/twice}"
[[ -z $next ]] || crash "$next"
tap_done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest, on mainline's drivers: a recording for each feature of the
# model, and then a broken rule.
set -e

workload=/usr/libexec/csperf/selftests/workload
devices=/sys/bus/coresight/devices

# record NAME EVENT 'STEP...' OPTION...
record()
{
	local steps

	read -ra steps <<<"$3"
	perf record -qBN -o "$1.data" -e "$2" "${@:4}" -- "$workload" "${steps[@]}"
}

taskset -pc 0 $$ >/dev/null
# perf may drop the end of a record, so let no preemption end one within a loop.
chrt -f -p 1 $$
record moves cs_etm//u 'loop=1000 on=1 loop=1000 sleep=100 loop=1000' --per-thread
record options cs_etm/cycacc,retstack,timestamp=1,contextid/u 'calls=2000 loop=1000' -C 0
record broadcast cs_etm/branch_broadcast/u loop=20000 --per-thread
record range cs_etm/@tmc_etf0/u 'calls=100 loop=1000' --per-thread \
	--filter "filter spin @ $workload"
record points cs_etm//u 'calls=100 loop=1000 calls=7 loop_b=5 calls=100' --per-thread \
	--filter "start spin @ $workload, stop spin_b @ $workload"
record kernel cs_etm// 'syscalls=100 loop=1000' --per-thread
touch overflow
record overflow cs_etm//u 'on=1 loop=1000' --per-thread

echo 1 >$devices/tmc_etr0/enable_sink
echo 1 >$devices/etm0/enable_source
cat $devices/tmc_etr0/mgmt/rwp >/dev/null
echo 0 >$devices/etm0/enable_source

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest, on mainline's drivers: the recordings that mainline.sh judges.
set -e

# record NAME EVENT 'STEP...' OPTION...
record()
{
	local steps

	read -ra steps <<<"$3"
	perf record -qBN -o "$1.data" -e "$2" "${@:4}" -- \
		taskset -c 0 chrt -f 1 /usr/libexec/csperf/selftests/workload-static "${steps[@]}"
}

taskset -pc 1 $$ >/dev/null
record moves cs_etm//u "loop=1000 on=$(($(nproc --all) - 1)) loop=1000 on=0 loop=1000"
record kernel cs_etm// 'syscalls=100 loop=1000'
record options cs_etm/cycacc,retstack/u 'calls=200 loop=1000'
record strobed cs_etm/autofdo,preset=2,timestamp=0/u loop=1000000
# Three quarters of the buffer: the TRBE fills at the half, and no reader is needed.
record full cs_etm/timestamp=0/u calls=100000 -m,1M
cat /sys/bus/event_source/devices/cs_etm/events/autofdo >autofdo
awk '/trbe/ { count = $2 } END { print count + 0 }' /proc/interrupts >interrupts

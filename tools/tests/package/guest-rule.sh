#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guest-rule.sh csperf|coresight: ask for drivers as udev does, and see that just
# those with this prefix load.

# shellcheck source=tools/tests/selftests/tap.sh
. /usr/libexec/csperf/selftests/tap.sh

loaded()
{
	awk '/^(coresight|csperf)/ { print $1 }' /proc/modules
}

mkdir -p /etc/modprobe.d
cp package/coresight-etm-perf.conf /etc/modprobe.d

for first in csperf coresight; do
	modprobe -q $first-tmc 2>/dev/null
	sed -n 's/^MODALIAS=//p' /sys/bus/amba/devices/*/uevent | sort -u |
		xargs -P 2 -n 1 modprobe -q 2>/dev/null
	tap_is "with $first asked for first, the sinks' driver is $1's" "$(loaded | grep _tmc)" "$1_tmc"
	tap_check "and it has bound the sink" test -e /sys/bus/coresight/devices/tmc_etr0
	loaded | xargs rmmod
done

if [[ $1 == csperf ]]; then
	loser=coresight cause='coresight-etm-perf replaces this driver'
else
	loser=coresight-etm-perf cause='no ETMv4 or ETE tracer'
fi
tap_like "modprobe says why it refuses $loser" "$(modprobe $loser 2>&1)" "$cause"
loaded | xargs -r rmmod
tap_check "and can be overruled" modprobe --ignore-install $loser
tap_done

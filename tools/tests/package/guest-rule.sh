#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guest-rule.sh csperf|coresight SINK: ask for drivers as udev does, and see that
# just those with this prefix load.

# shellcheck source=tools/tests/selftests/tap.sh
. /usr/libexec/csperf/selftests/tap.sh

loaded()
{
	awk '/^(coresight|csperf)/ { print $1 }' /proc/modules
}

mkdir -p /etc/modprobe.d
cp package/coresight-etm-perf.conf /etc/modprobe.d

driver=${2%%[_0-9]*}
for first in csperf coresight; do
	modprobe -q "$first-$driver" 2>/dev/null
	sed -n 's/^MODALIAS=//p' /sys/bus/{amba,platform}/devices/*/uevent | sort -u |
		xargs -P 2 -n 4 modprobe -qa 2>/dev/null
	tap_is "with $first asked for first, the sink's driver is $1's" \
		"$(loaded | grep "_$driver")" "$1_$driver"
	tap_check "and it has bound the sink" test -e "/sys/bus/coresight/devices/$2"
	tap_is "SPE is left to the kernel's driver" "$(loaded | grep _spe)" ''
	loaded | xargs rmmod
done

if [[ $1 == csperf ]]; then
	loser=coresight cause='coresight-etm-perf replaces this driver'
else
	loser=coresight-etm-perf cause='no ETMv4 or ETE tracer'
	[[ $2 != tpiu* ]] || cause='no TMC or TRBE'
fi
tap_like "modprobe says why it refuses $loser" "$(modprobe $loser 2>&1)" "$cause"
loaded | xargs -r rmmod
tap_check "and can be overruled" modprobe --ignore-install $loser
tap_done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Print the path of every file and link that the CoreSight drivers put in sysfs.
set -e

# What the driver core and the perf core add to every device.
theirs='^(power/.*|subsystem|uevent|device|of_node|type|perf_event_mux_interval_ms)$'

for dir in /sys/bus/coresight/devices/* /sys/bus/event_source/devices/cs_etm; do
	find "$dir/" ! -type d -printf '%P\n' | grep -Ev "$theirs" | sed "s|^|$dir/|"
done
find /sys/module/{coresight_etm_perf,csperf_*} -path '*/parameters/*'

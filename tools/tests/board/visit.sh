#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: trace one thread through a loop on each CPU in turn. If
# that is refused, or leaves a CPU out, the reasons are left in files.

steps=()
for ((cpu = 0; cpu < $(nproc); cpu++)); do
	steps+=("on=$cpu" "loop=$1")
done

perf record -BN -o perf.data -e cs_etm//u --per-thread -- \
	/usr/libexec/csperf/selftests/workload-static "${steps[@]}" || cstrace doctor >./doctor
dmesg | sed -n 's/.*cs_etm: //p' >log
for tracer in /sys/bus/coresight/devices/etm*; do
	[[ ! -e $tracer ]] || cat "$tracer/default_sink"
done | sort -u >sinks

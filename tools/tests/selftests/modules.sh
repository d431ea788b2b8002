#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Unloading leaves nothing behind, and the modules load again in another order.
#
# test: --kernel {lts,latest}
# test: @server
# soak: --kernel {lts,latest,rt,16k} --perf latest
# soak: @{server,v9,sysreg,ampere}

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

# Whatever the modules add to the running kernel's tables.
traces()
{
	ls -d "$pmu" /sys/bus/coresight /sys/module/{coresight_etm_perf,csperf_*} \
		/sys/kernel/tracing/events/csperf /sys/bus/{amba,platform}/drivers/*csperf* \
		/sys/bus/amba/devices/*/{etm,tmc_,funnel,replicator,tpiu}* 2>/dev/null
	grep -hiE 'csperf|coresight|cs_etm' /proc/vmallocinfo /sys/devices/system/cpu/hotplug/states
	grep -E '^ +[0-9a-f-]+ : .*(etm|etr|etf|funnel)' /proc/iomem
}

case_reload()
{
	local before drivers

	mapfile -t drivers < <(awk '/^csperf_/ { print $1 }' /proc/modules | sort -r)
	before=$(ls "$devices")
	tap_like "loaded, the modules show" "$(traces)" cs_etm
	tap_check "they unload" rmmod "${drivers[@]}" coresight-etm-perf
	tap_is "nothing is left" "$(traces)" ''
	tap_check "they load, sinks first" modprobe -a "${drivers[@]}"
	tap_is "the devices have their old names" "$(ls "$devices")" "$before"
	plan_tour "${cpus[@]}"
	record reload -e cs_etm//u --per-thread -- "$workload" "${steps[@]}"
	decoded "a recording is exact again" = "$tour" turns_by reload cpu spin
}

run_cases reload "$@"

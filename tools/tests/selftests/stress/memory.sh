#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Allocations that fail, and memory that is never freed. Both need a debug kernel.
#
# soak: event,probe,load @zoo @full

# shellcheck source=tools/tests/selftests/stress/lib/stress.sh
. "$(dirname "$0")/lib/stress.sh"

debugfs=/sys/kernel/debug

# DMA API debugging turns itself off for good if an allocation fails in here.
dma_debugging=add_dma_entry

# allow_failures FUNCTION: lets allocations fail, but only those that have a module
# among their callers, and not FUNCTION. Modules lie all on one side of the
# kernel's image.
allow_failures()
{
	local text module start=0x0 end=0xffffffffffffffff spared dir

	have "$(ls $debugfs/failslab/require-start 2>/dev/null)" "fault injection" || return
	text=0x$(grep -m1 ' _stext$' /proc/kallsyms | cut -d' ' -f1)
	module=$(</sys/module/coresight_etm_perf/sections/.text)
	if ((module < text)); then
		end=$text
	else
		start=$(printf '%#x' $((text + $(image_size))))
	fi
	mapfile -t spared < <(grep -m1 -A1 " $1\$" /proc/kallsyms | cut -d' ' -f1)
	have "${spared[1]-}" "the symbol $1" || return
	for dir in "$debugfs"/{failslab,fail_page_alloc}; do
		set_until_done "$dir/require-start" "$start"
		set_until_done "$dir/require-end" "$end"
		set_until_done "$dir/reject-start" "0x${spared[0]}"
		set_until_done "$dir/reject-end" "0x${spared[1]}"
		set_until_done "$dir/stacktrace-depth" 32
		set_until_done "$dir/ignore-gfp-wait" N
		set_until_done "$dir/verbose" 0
	done
	set_until_done $debugfs/fail_page_alloc/min-order 0
	set_until_done $debugfs/fail_page_alloc/ignore-gfp-highmem N
}

image_size()
{
	local range

	range=$(grep -m1 'Kernel code' /proc/iomem)
	range=${range%% :*}
	range=${range// /}
	echo $((0x${range#*-} - 0x${range%-*} + 1))
}

# Probing has a sweep of its own, so here the drivers find no devices. Linux 6.12's
# bus_register() warns when it unwinds: it unregisters a lockdep key that it has
# not registered yet.
case_load()
{
	local name

	allow_failures bus_register || return 0
	unload_ours
	set_until_done /sys/bus/amba/drivers_autoprobe 0
	set_until_done /sys/bus/platform/drivers_autoprobe 0
	for name in "$core" "${drivers[@]}"; do
		survives "loading $name with allocations that fail" \
			fail-load "$(figure 16 1)" "$(modinfo -n "$name")"
		modprobe "$core"
	done
	restore_settings
	load_ours
	all_well "failed loads"
}

case_probe()
{
	local before device

	allow_failures $dma_debugging || return 0
	before=$(graph)
	for device in $(specimens); do
		survives "probing $device with allocations that fail" \
			fail-probe "$(figure 8 1)" "$device"
	done
	tap_is "the graph and the names are as before" "$(graph)" "$before"
	all_well "failed probes"
}

case_event()
{
	local mode

	allow_failures $dma_debugging || return 0
	for mode in thread $(figure cpu 'snapshot scattered task cpu'); do
		survives "opening and mapping in mode $mode with each allocation failing" \
			fail-event 1 "$mode"
	done
	all_well "failed events"
}

# For the end of a run. What only the modules point to shows once they are gone.
# kmemleak reports an object that is five seconds old and unchanged over two scans.
case_leaks()
{
	local sound

	mapfile -t sound < <(printf '%s\n' "${cpus[@]}" | grep -vx "${STALLED-}")
	plan_tour "${sound[@]}"
	record after -e cs_etm//u --per-thread -- "$workload" "${steps[@]}"
	decoded "perf's recording is exact after all that" = "$tour" turns_by after cpu spin

	[[ -e $debugfs/kmemleak ]] || return 0
	tap_check "the modules unload" unload_ours
	echo scan >$debugfs/kmemleak
	sleep 5
	tap_check "kmemleak scans" tee $debugfs/kmemleak <<<scan
	tap_is "and finds nothing" "$(<$debugfs/kmemleak)" ''
	if ! grep -qw dma_debug=off /proc/cmdline; then
		tap_is "no DMA mapping is left" "$(grep -E 'csperf|etr' $debugfs/dma-api/dump 2>&1)" ''
		tap_is "DMA API debugging is still on" "$(<$debugfs/dma-api/disabled)" N
	fi
	tap_like "lockdep is still on" "$(</proc/lockdep_stats)" 'debug_locks: +1'
	load_ours
}

run_cases 'load probe event leaks' "$@"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Hardware that takes its time, has caches, loses power or is particular about
# addresses. The variables name CPUs whose sinks are so. tools/tests/board/broken.sh
# shows that a careless driver fails each case.
#
# test: @harsh
# soak: @harsh --kernel latest
# soak: @harsh --kernel debug --append dma_debug=off

# shellcheck source=tools/tests/selftests/stress/lib/stress.sh
. "$(dirname "$0")/lib/stress.sh"

# twice NAME CPU MODE...: two loops, with a drain between them.
twice()
{
	local mode

	for mode in "${@:3}"; do
		records "$1, mode $mode" 'exact exact' "$mode" "$2" sleep=5 "$2"
	done
}

# A thread's recording opens every path, and so the one with the TPIU that stalls.
news()
{
	new_log | grep -v 'tpiu1 does not stop'
}

case_haste()
{
	have "${CACHED-}" "a slow ETF and ETR" || return 0
	mark_log
	twice "stops and flushes that take several polls" "$CACHED" thread thread@tmc_etf0
	tap_is "they are no fault" "$(news)" ''
}

case_slow_flush()
{
	local name file

	have "${CACHED-}" "a slow ETF and ETR" || return 0
	for name in tmc_etr0 tmc_etf0; do
		file=$FAULT_DIR/slow-flush-$name
		touch "$file"
		mark_log
		reader=$CACHED record $name -e cs_etm/@$name/u --per-thread -- "$workload" loop=50000
		rm "$file"
		decoded "$name flushes for 5 ms: its trace is kept" -ge 45000 turns $name spin
		decoded "$name: the end is flagged as lost" '=~' 'fault.*status 1$' verdict $name
		logged "$name: one line says so" "$name does not finish a flush in time"
		twice "$name is well afterwards" "$CACHED" thread@$name
	done
}

case_caches()
{
	local copied

	have "${CACHED-}" "an ETR that is not coherent" || return 0
	copied=$(counter "${default_sink[CACHED]}" copied_bytes)
	twice "an ETR that is not coherent" "$CACHED" thread scattered snapshot
	tap_is "it writes to the AUX pages" "$(counter "${default_sink[CACHED]}" copied_bytes)" "$copied"
	choose_count 2000
	reader=$CACHED record small -e cs_etm//u --per-thread -m,128K -- "$workload" "loop=$n" sleep=5 "loop=$n"
	decoded "an ETR that is not coherent, through its own memory" = $((2 * n)) turns small spin
}

# Linux counts an attempt as rejected if the call returns, as it does in QEMU.
cluster_power_downs()
{
	local state=/sys/devices/system/cpu/cpu$CACHED/cpuidle/state2

	echo $(($(<"$state/usage") + $(<"$state/rejected")))
}

case_cluster_power()
{
	local mode before

	have "${CACHED-}" "a funnel and an ETF in a cluster's power domain" || return 0
	# The timer that drains a sink would keep the CPU from idling for long.
	set_parameter drain 100000
	mark_log
	for mode in thread cpu thread@tmc_etf0 cpu@tmc_etf0; do
		before=$(cluster_power_downs)
		records "mode $mode is exact across the cluster's power-downs" 'exact exact exact' \
			$mode "$CACHED" sleep=300 "$CACHED" sleep=300 "$CACHED"
		tap_cmp "the cluster did power down" "$(cluster_power_downs)" -gt "$before"
	done
	tap_is "nothing is logged" "$(news)" ''
}

case_reach()
{
	have "${NARROW-}" "an ETR with 32 address lines" || return 0
	tap_like "there is RAM above 4 GiB" "$(grep 'System RAM' /proc/iomem)" '-[0-9a-f]{9} '
	twice "an ETR that cannot reach it" "$NARROW" thread snapshot
}

case_alignment()
{
	have "${SOC600-}" "a SoC-600 ETR" || return 0
	twice "SoC-600 gets windows on 4 KiB boundaries" "$SOC600" thread snapshot
}

# A programmable replicator shuts such a TPIU out. A static one is stalled by it.
case_stuck_tpiu()
{
	have "${STALLED-}" "TPIUs that do not stop" || return 0
	twice "a TPIU that does not stop, on a closed output" "$CACHED" thread
	mark_log
	records "on an open one it refuses nothing, and the loss is flagged" 'none( gap:[a-z]+)+' \
		cpu "$STALLED"
	tap_like "a line names it" "$(new_log)" 'tpiu1 does not stop'
}

run_cases 'haste slow_flush caches cluster_power reach alignment stuck_tpiu' "$@"

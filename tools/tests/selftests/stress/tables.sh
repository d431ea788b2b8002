#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What the drivers make of the ACPI tables that come from tools/tests/lib/tables.dts.sh.
#
# test: @stress --board lib/tables.dts.sh+acpi --fault fused:tmc_etr4
# soak: @stress --board lib/tables.dts.sh+acpi --fault fused:tmc_etr4 --kernel {debug,latest}

# shellcheck source=tools/tests/selftests/stress/lib/stress.sh
. "$(dirname "$0")/lib/stress.sh"

# refusal NAME DEVICE TEXT: both are regexes.
refusal()
{
	tap_like "$1 is refused, with its device's name" "$log" "_SB\.$2: $line$3"
}

case_refusals()
{
	local log malformed='is not two ports, a device and a direction' cpu

	log=$(dmesg -t | grep '^csperf')
	refusal "a link that is cut short" FUN0 "link 2 refused: it $malformed"
	refusal "a port that is a string" FUN0 "link 3 refused: it $malformed"
	refusal "a direction that is neither in nor out" FUN0 "link 4 refused: it $malformed"
	refusal "a link to a number" FUN0 'link 5 refused: it names no device'
	refusal "a link to an absent device" FUN0 'link 6 refused: it names no device'
	refusal "a port of more than 32 bits" FUN0 'link 7 refused: it has a port out of range'
	refusal "a one-sided link" FUN0 'input port 2 refused: it is a one-sided link'
	refusal "a duplicate port" FUN0 'output port 0 refused: it is a duplicate'
	refusal "a funnel's port out of range" FUN0 'input port 8 refused: it is out of range'
	tap_is "each is told once" "$(grep -c FUN0 <<<"$log")" 9
	refusal "an ETR with no _CCA" NCCA 'no _CCA'
	refusal "a cycle" 'CYC[AB]' 'form a cycle'
	refusal "a tracer outside any CPU" ORPH 'its parent is no usable CPU'
	refusal "a link with no _DSD" BARE 'lacks a CoreSight graph'
	refusal "a graph of an unknown revision" LATE 'lacks a CoreSight graph'
	refusal "a funnel with no _CRS" NCRS 'it has no registers'

	records "the sound path beside them traces exactly" exact cpu 0
	for cpu in 1 2 3; do
		records "CPU $cpu, whose path is broken, is refused" 'refused ENODEV' cpu $cpu
	done
	tap_check "the modules unload" unload_ours
	tap_check "and load again" load_ours
	records "the sound path still traces" exact cpu 0
}

case_wrong_ports()
{
	tap_like "tables that disagree on a port are named" "$(dmesg -t)" \
		"_SB\.FUN4: ${line}disagree on the ports of its link from ETM4; using input 2"
	tap_like "the ETR behind such links is the default sink" "${default_sink[4]}" '^tmc_etr'
	records "and the trace is exact" exact cpu 4
}

case_secure_etr()
{
	tap_like "an ETR of the secure world's is refused" "$(dmesg -t)" \
		"_SB\.SECR: ${line}only the secure world"
	tap_like "so the ETF before it is the default sink" "${default_sink[5]}" '^tmc_etf'
	records "and the trace is exact" exact cpu 5
}

run_cases 'wrong_ports secure_etr refusals' "$@"

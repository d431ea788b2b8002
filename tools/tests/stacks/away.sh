#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Time in an interrupt, or with the tracer off, is never a function's own, wherever a tracer
# puts its timestamps. The trace is made by hand, and an instruction takes one tick.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/../cstrace/lib.sh"
# shellcheck source=tools/tests/cstrace/forge.sh
. "$tests/forge.sh"
restart_inside "$@"

stamp()
{
	echo "02$(le 1 $((128 | $1 & 127)) $((128 | $1 >> 7 & 127)) $(($1 >> 14)))"
}

# slices TRACE...: with that in the middle of a call of work(), the own time of each slice.
# Ten turns come before it and ten after, and the last timestamp is 10,000 ticks late.
# shellcheck disable=SC2119 # the usual tracer
slices()
{
	configr=0x801 perf_data "$(configr=0x801 tracer)" "$(execs looping)" \
		"$(raw "$(start)" $E "$(stamp 1001)" "$(repeated 5 $E)" "$(stamp 1021)" "$(repeated 5 $E)" \
			"$@" "$(repeated 9 $E)" $N $E "$(stamp 11082)" "$(svc 2)")"
	cstrace timeline forged 2>/dev/null | jq -r '.traceEvents[] | "\(.ph) \(.ts) \(.name)"' | awk '
		{ own[stack[depth]] += $2 - time; time = $2 }
		$1 == "B" { stack[++depth] = substr($0, length($1 $2) + 3) }
		$1 == "E" { depth-- }
		END { for (name in own) if (name != "" && own[name] > 1) printf "%s %d\n", name, own[name] + 0.5 }' |
		LC_ALL=C sort | xargs
}

set_up away
assemble looping 'bl work; svc 0; .type work, %function; work: nop; nop; nop; b.ne work; ret'

away="$(irq 2) $on $(here 2)"
right='[kernel: interrupt] 10000 work 81'
tap_is "an interrupt with a timestamp at both ends" \
	"$(slices "$(irq 2) $(stamp 1041) $on $(here 2) $(stamp 11041)")" "$right"
tap_is "with one only at its start" "$(slices "$(irq 2) $(stamp 1041) $on $(here 2)")" "$right"
tap_is "with two at its start" "$(slices "$(irq 2) $(stamp 1041) $(stamp 1042) $on $(here 2)")" "$right"
tap_is "with one only at its end" "$(slices "$away $(stamp 11041)")" "$right"
tap_is "with none" "$(slices "$away")" "$right"
tap_is "calls gives it as a figure" \
	"$(cstrace calls forged --symbol work --json 2>/dev/null |
		jq -c '[.worst, .worst_running, .slowest[0].away]')" '[10081,81,{"[kernel: interrupt]":10000}]'
tap_is "a tracer that was off, with no exception" "$(slices "$on $(here 2)")" '[not traced] 10000 work 81'
tap_is "with a clock that stands still for a while" \
	"$(slices "$(repeated 300 $E) $(stamp 1021) $(irq 2) $(stamp 2241) $on $(here 2) $(stamp 11041)")" \
	'[kernel: interrupt] 8800 work 1281'
tap_done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a context switch costs, with our drivers and the in-tree ones.
#
# bench:
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

cases=(dummy switch large_buffer switch_records thread_dummy thread_switch)
measure own '' "${cases[@]}"
measure mainline '--drivers mainline' "${cases[@]}"
measure own8 '--board clusters:4x2' dummy switch

heading "A switch"
accesses_row "Register accesses per switch" switch
accesses_row "  with --per-thread" thread_switch
instructions_row "Kernel instructions per switch, above a dummy event" switch
instructions_row "  with a 64 MiB buffer" large_buffer
row "  with 8 CPUs, not 4" %.0f "$(extra own8 switch)"
instructions_row "  with perf's switch records, which the dummy lacks" switch_records
instructions_row "  with --per-thread" thread_switch thread_dummy

for name in switch thread_switch; do
	target "$name: at most a sixth of mainline's register accesses" \
		"6 * ${figure[own.$name.accesses]} <= ${figure[mainline.$name.accesses]}"
done
target "kernel instructions: at most a third of mainline's" \
	"3 * $(extra own switch) <= $(extra mainline switch)"
target "with --per-thread: fewer than mainline's" \
	"$(extra own thread_switch thread_dummy) < $(extra mainline thread_switch thread_dummy)"
target "16 times the buffer costs under a tenth more" \
	"$(extra own large_buffer) < 1.1 * $(extra own switch)"
target "twice the CPUs cost under a tenth more" \
	"$(extra own8 switch) < 1.1 * $(extra own switch)"
tap_done

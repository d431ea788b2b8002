#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ETE and TRBE, with interrupts that come late, beside the in-tree drivers.
#
# bench:
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

board=--board=v9:4$(printf ' --fault late-irq:trbe%d' {0..3})
cases=(calls cpu_calls dummy switch thread_dummy thread_switch)
measure own "$board" "${cases[@]}" cpu_copied
measure mainline "$board --drivers mainline" "${cases[@]}"

heading "ETE and TRBE"
decoded_row "6 million calls, 512 KiB buffer" cpu_calls
decoded_row "the same with --per-thread" calls
accesses_row "Register accesses per switch" switch
accesses_row "  with --per-thread" thread_switch
instructions_row "Kernel instructions per switch, above a dummy event" switch
instructions_row "  with --per-thread" thread_switch thread_dummy
copied_row

target "at most a quarter of mainline's register accesses" \
	"4 * ${figure[own.switch.accesses]} <= ${figure[mainline.switch.accesses]}"
target "at most half of mainline's kernel instructions" \
	"2 * $(extra own switch) <= $(extra mainline switch)"
tap_done

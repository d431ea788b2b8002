#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# ETE and TRBE, with interrupts that come late, beside the in-tree drivers.
#
# bench: KERNEL={lts,latest}
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

board=--board=v9:4$(printf ' --fault late-irq:trbe%d' {0..3})
cases=(calls cpu_calls "${switch_cases[@]}")
measure own "$board" "${cases[@]}" cpu_copied
measure mainline "$board --drivers mainline" "${cases[@]}"

heading "ETE and TRBE"
decoded_row "6 million calls, 512 KiB buffer" cpu_calls
# A thread's trace is framed, so it cannot wait for room for as long.
row "Decoded: the same with --per-thread" %.1f%% "${figure[own.calls]}" "${figure[mainline.calls]}"
target "calls: nine tenths decode" "${figure[own.calls]} >= 90"
switch_rows
copied_row
tap_done

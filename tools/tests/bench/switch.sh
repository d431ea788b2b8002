#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a context switch costs, with our drivers and the in-tree ones.
#
# bench: KERNEL={lts,latest}
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

cases=("${switch_cases[@]}" large_buffer switch_records)
measure own '' "${cases[@]}"
measure mainline '--drivers mainline' "${cases[@]}"
measure own8 '--board clusters:4x2' dummy switch

heading "A switch"
switch_rows
instructions_row "Kernel instructions with a 64 MiB buffer" large_buffer
row "  with 8 CPUs, not 4" %.0f "$(extra own8 switch)"
instructions_row "  with perf's switch records, which the dummy lacks" switch_records

target "16 times the buffer costs under a tenth more" \
	"$(extra own large_buffer) < 1.1 * $(extra own switch)"
target "twice the CPUs cost under a tenth more" \
	"$(extra own8 switch) < 1.1 * $(extra own switch)"
tap_done

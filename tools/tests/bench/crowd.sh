#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Four and eight busy CPUs on one sink. perf reads on a ninth.
#
# bench: KERNEL={lts,latest}
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

cases=(busy_{4,8} dummy switch_among_{4,8})
measure own '--board clusters:1x9' "${cases[@]}" thread_dummy thread_switch_among_{4,8}
# The in-tree ETR driver warns if several threads have buffers of their own.
measure mainline '--board clusters:1x9 --drivers mainline' "${cases[@]}"

heading "A crowded sink"
for n in 4 8; do
	decoded_row "$n busy CPUs on one sink" busy_$n
done
for n in 4 8; do
	accesses_row "Register accesses per switch, $n busy CPUs" switch_among_$n
	row "  with --per-thread" %.1f "${figure[own.thread_switch_among_$n.accesses]}"
	instructions_row "Kernel instructions per switch, $n busy CPUs" switch_among_$n
	row "  with --per-thread" %.0f "$(extra own thread_switch_among_$n thread_dummy)"
	switch_targets switch_among_$n
done
tap_done

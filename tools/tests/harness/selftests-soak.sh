#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The selftests that are too long for make test, and all others on both kernels.
set -euo pipefail

# shellcheck source=tools/tests/lib/on-board.sh
. "$(dirname "$0")/../lib/on-board.sh"

selftests long-runs '' drain:full_calls,full_loop,full_three
for kernel in lts latest; do
	selftests "all-$kernel" "--kernel $kernel" PERF=perf-latest exact hw-id features filters \
		kernel snapshot drain switches sharing pools errors modules
done
selftests mainline-latest '--kernel latest --drivers mainline' PERF=perf-latest \
	exact:thread_static,thread_dynamic,cpu_static,cpu_dynamic
tap_done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The selftests on the default board, shared out between the kernels and perfs.
# make soak runs them all on each kernel.
set -euo pipefail

# shellcheck source=tools/tests/lib/on-board.sh
. "$(dirname "$0")/../lib/on-board.sh"

four_ways=exact:thread_static,thread_dynamic,cpu_static,cpu_dynamic

selftests lts '' exact hw-id filters kernel:both,user_only drain switches pools \
	errors:unknown_sink,unknown_bits,unreachable,untraced,filters,memory,namespace \
	modules PERF=perf-latest $four_ways
selftests latest '--kernel latest' $four_ways PERF=perf-latest $four_ways hw-id:moves \
	features kernel:kernel_only,kernel_filter switches:last_look sharing modules
selftests mainline '--drivers mainline' $four_ways
tap_done

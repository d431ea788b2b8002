#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The selftests on other boards: every kind of sink and link, high CPU numbers,
# and machines with defects.
set -euo pipefail

# shellcheck source=tools/tests/lib/on-board.sh
. "$(dirname "$0")/../lib/on-board.sh"

selftests juno '--board juno' exact:sinks
selftests juno-r1 '--board juno-r1' exact:sinks snapshot errors:in_use
selftests juno-r2 '--board juno-r2' exact:sinks
selftests mixed '--board mixed' exact:thread_static,sinks hw-id:moves
selftests soc600 '--board duo+soc600+static+tpiu' exact:sinks sharing:recordings
selftests etb '--board duo+etb' exact:sinks
selftests defects '--board clusters:2x3+basic+notracer=3+nosink=4
	--fault fused:etm1 --fault claimed:etm2 --fault claimed:tmc_etr1' \
	FUSED=1 CLAIMED=2 NO_TRACER=3 NO_SINK=4 CLAIMED_SINK=5 \
	LACKING='cycacc retstack branch_broadcast' \
	errors:lacking,no_tracer,no_sink,fused,claimed exact:one_cpu
selftests 72-cpus '--board clusters:9x8 --online 48,56,64' \
	hw-id:unique PERF=perf-latest hw-id:unique
tap_done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmu-lookup on both stock kernels, with a short race.
cd "$(dirname "$0")/../../.." || exit
# shellcheck source=tools/tests/selftests/tap.sh
. tools/tests/selftests/tap.sh

for kernel in lts latest; do
	tap_relay $kernel tools/board/csboard run --board plain --kernel $kernel --drivers none \
		--share tools/tests/pmu-lookup -- ./pmu-lookup.sh 500
done
tap_done

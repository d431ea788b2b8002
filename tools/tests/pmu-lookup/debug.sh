#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# 10,000 lookups that race with PMUs coming and going, under KASAN and lockdep.
cd "$(dirname "$0")/../../.." || exit
# shellcheck source=tools/tests/selftests/tap.sh
. tools/tests/selftests/tap.sh

tap_relay debug tools/board/csboard run --board plain --kernel debug --drivers none \
	--timeout 3600 --share tools/tests/pmu-lookup -- ./pmu-lookup.sh 10000
tap_done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmu-lookup on KERNEL, with LOOKUPS that race with PMUs coming and going.
#
# test: KERNEL={lts,latest} LOOKUPS=500
# soak: KERNEL=debug LOOKUPS=10000
cd "$(dirname "$0")/../../.." || exit
exec tools/board/csboard run --board plain --kernel "${KERNEL:-lts}" --drivers none \
	--share tools/tests/pmu-lookup -- ./pmu-lookup.sh "${LOOKUPS:-500}"

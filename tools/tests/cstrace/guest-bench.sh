#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: the recordings that the benchmark decodes.

# shellcheck source=tools/tests/cstrace/record.sh
. "${0%/*}/record.sh"

save_vdso
options=(-e cs_etm//u --per-thread '-m,128M')
record calls "${options[@]}" -- workload-static on=1 calls=1000000
record calls-x10 "${options[@]}" -- workload-static on=1 calls=10000000
record program "${options[@]}" -- \
	gawk 'BEGIN { for (i = 0; i < 40000; i++) seen[sprintf("%x", i * i % 1009)]++ }'

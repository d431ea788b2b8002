#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: the recordings that bench.sh decodes.

# shellcheck source=tools/tests/cstrace/record.sh
. ./record.sh

save_vdso
for turns in 30000 300000; do
	record "gawk-$turns" -e cs_etm/timestamp/u -m,64M -- \
		gawk "BEGIN { for (i = 0; i < $turns; i++) seen[sprintf(\"%x\", i * i % 1009)]++ }"
done

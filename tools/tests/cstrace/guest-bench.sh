#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: the recordings that the benchmark decodes.

# shellcheck source=tools/tests/cstrace/record.sh
. "${0%/*}/record.sh"

# interpret NAME TURNS
interpret()
{
	record "$1" -e cs_etm//u --per-thread -m,256M -- \
		gawk "BEGIN { for (i = 0; i < $2; i++) seen[sprintf(\"%x\", i * i % 1009)]++ }"
}

save_vdso
interpret gawk 64000
interpret gawk-x10 640000

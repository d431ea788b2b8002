#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: record the first builds of compilers.sh, or the one that is named.

# shellcheck source=tools/tests/jobs/guest-recipe.sh
. ./guest-recipe.sh

if (($#)); then
	for name; do
		record "${name##*/}" -e cs_etm//u -m,16M -- "$name" 2>"${name##*/}.err"
	done
	exit
fi
save_vdso
recipe golang go-record
recipe rust go-record
record stripped -e cs_etm//u -m,16M -- golang/stripped 2>/dev/null
thread contexts '' contexts/lua
thread library '' library/user

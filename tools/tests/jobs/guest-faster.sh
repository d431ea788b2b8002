#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: record Lua by the manual's recipes, or each build that is named.

# shellcheck source=tools/tests/jobs/guest-recipe.sh
. ./guest-recipe.sh

save_vdso
if (($# == 0)); then
	recipe clang build-record
	recipe clang build-strobe
	recipe gcc build-record
fi
for name; do
	record "${name/\//-}" -e cs_etm//u --per-thread -m,64M -- "$name" clang/work.lua
done

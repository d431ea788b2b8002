#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# 'make demo' works and shows what it promises.
#
# test:
set -u
cd "$(dirname "$0")/../../.." || exit
. tools/tests/selftests/tap.sh

output=$(make -s demo)
tap_is "make demo succeeds" $? 0
tap_check "the modules are in build/modules/lts" \
	ls build/modules/lts/{coresight-etm-perf,csperf-{etm4,link,tmc,trbe}}.ko
tap_is "it records on two boards, under two kernels" \
	"$(grep -oP '^== Board \K.*(?=: a thread)' <<<"$output" | paste -sd';')" \
	'duo, kernel lts;v9:4+acpi, kernel lts;duo, kernel latest;v9:4+acpi, kernel latest'
tap_is "each time, HW_ID records follow the thread to another sink and back" \
	"$(awk '/^HW_ID/ { print $3, $7 }' <<<"$output" | xargs)" \
	"$(printf '0 0x10 2 0x14 0 0x10 %.0s' {1..4} | xargs)"
tap_is "and three decoders find every turn" \
	"$(grep -cE 'turned ([0-9]+) times, .* decoded \1 turns' <<<"$output")" 12
tap_like "it ends with a check and a profile" "$output" 'cstrace check.*cstrace profile.*spin'
tap_done

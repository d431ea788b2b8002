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
	ls build/modules/lts/{coresight-etm-perf,csperf-{etm4,link,tmc}}.ko
tap_like "HW_ID records follow the thread to the other sink and back" "$output" \
	'CPU 0 .*trace ID 0x10.*CPU 2 .*trace ID 0x14.*CPU 0 .*trace ID 0x10'
tap_like "it ends with a check and a profile" "$output" 'cstrace check.*cstrace profile.*spin'
tap_done

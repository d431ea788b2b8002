#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: small recordings of every shape, for the fuzzer to start from.

# shellcheck source=tools/tests/cstrace/record.sh
. "${0%/*}/record.sh"

steps=(workload-static on=0 calls=5 on=2 loop=9 syscalls=2)

thread seed-thread '' "${steps[@]}"
thread seed-options cycacc,retstack,timestamp,contextid "${steps[@]}"
record seed-cpus -e cs_etm//u -- busybox sh -c 'workload-static loop=3 + loop_b=3; :'
record seed-packed -z -e cs_etm//u -- "${steps[@]}"
record seed-snapshot -e cs_etm//u --per-thread -Se -m,8K -- "${steps[@]}" calls=5000
perf record -q --no-bpf-event -e cs_etm//u --per-thread -o - -- "${steps[@]}" >seed-piped.data

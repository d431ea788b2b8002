#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Fuzz cstrace's reader for ten minutes under ASan and UBSan. SEED repeats a run.
#
# soak:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"

seed=${SEED:-$((RANDOM + 1))}
set_up soak
tap_diag "SEED=$seed"
tap_check "the guest records the seeds" boot -- ./guest-seeds.sh

# Loading all of libc's symbols for each input would take most of the time.
mkdir -p corpus "lean${static%/*}" lean/usr/bin
aarch64-linux-gnu-strip -K{main,outer,middle,leaf,spin} -o "lean$static" "symfs$static"
cp symfs/usr/bin/busybox lean/usr/bin
cp seed-*.data corpus
FUZZ_SYMFS=lean tap_check "ten minutes of fuzzing are clean" \
	run_fuzzer fuzz -seed="$seed" -max_total_time=600
tap_diag "$(tail -n 1 fuzz.log)"
tap_done

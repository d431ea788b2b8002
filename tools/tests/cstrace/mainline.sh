#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tests that need to know where the records of mainline's drivers end, which in a
# fresh recording depends on the scheduler. mainline.data was made once, with
# "cs_etm//u --per-thread" on duo, of the subject in ../release/874ea89. It has
# three records, from CPUs 0, 2 and 0, with 100 calls of middle() in each.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"

set_up mainline
cp "$tests/mainline.data" .
ln -s "$tests/../release/874ea89/symfs/share" symfs

tap_is "each call is on its CPU" "$(turns mainline middle 2)" '0:100 2:100 0:100'
# perf drops the end of a record if its queue of 1,024 packets fills in the last
# frame. Our drivers end each record with an empty frame, but mainline's do not.
agrees mainline lts
agrees mainline latest

# Frames full of a reserved packet header, early in the first record.
trace=$(($(offsets mainline AUXTRACE) + 48))
printf '\x08%.0s' {1..48} | altered mainline $((trace + 64))
gives "damaged trace is reported" 1 ': (decode error|no sync): ' cstrace check altered
tap_like "and decoding goes on after it" "$(turns altered middle 2)" '^0:[0-9] 2:100 0:100$'

head -c $((trace + 400)) mainline.data >half.data
gives "a file that is cut within its trace is reported" 1 ': truncated file: ' cstrace check half
tap_like "and read as far as it goes" "$(turns half middle 2)" '^0:[1-9][0-9]$'
tap_done

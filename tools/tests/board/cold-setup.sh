#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# From an empty cache, a set-up that is killed at each stage still ends in a
# board that boots.
#
# soak:
set -u
cd "$(dirname "$0")/../../.." || exit
. tools/tests/selftests/tap.sh

tmp=$(mktemp -d)
export CSPERF_CACHE=$tmp/cache
. tools/board/lib/root.sh
trap 'as_root rm -rf "$tmp"' EXIT

# A copy, so that this checkout's build/ never points into a cache that is gone.
mkdir "$tmp/checkout"
cp -r --parents tools/board "$tmp/checkout"
board=("$tmp/checkout/tools/board/csboard" run --board plain --drivers none -- uname -m)

# interrupt LOG PATTERN: kill the set-up once PATTERN shows in LOG.
interrupt()
{
	local pid

	setsid "${board[@]}" &>"$tmp/output" &
	pid=$!
	until grep -qs "$2" "$cache/logs/$1.log" || ! kill -0 $pid; do
		sleep 0.2
	done
	# Through the namespace, as some of them run under subordinate IDs.
	as_root kill -KILL -- -$pid
	wait $pid
	tap_is "set-up is killed at '$2' in $1" "$?: $(grep failed "$tmp/output")" "137: "
} 2>/dev/null

interrupt root 'Unpacking'
interrupt packages 'Unpacking gcc'
interrupt packages 'Setting up python3'
interrupt kernel-lts 'Fetched'
interrupt guest 'extracting'
tap_is "the next run recovers and boots" "$("${board[@]}")" aarch64
tap_done

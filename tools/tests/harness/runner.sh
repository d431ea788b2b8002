#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The suite runner counts right, and lets no broken suite pass.
set -u
cd "$(dirname "$0")/../../.." || exit
. tools/tests/selftests/tap.sh

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

# expect NAME 'STATUS: LAST TWO LINES' SCRIPT
expect()
{
	local output

	printf '#!/bin/sh\n%s\n' "$3" >"$tmp/sample"
	chmod +x "$tmp/sample"
	output=$(tools/tests/run "$tmp/sample" 2>&1)
	tap_is "$1" "$?: $(tail -n 2 <<<"$output" | sed 's/ in .*//' | xargs)" "$2"
}

expect "passes are totalled" "0: 0 skipped, 2 passed, 0 failed" 'echo 1..2; echo ok 1; echo ok 2'
expect "a skip is no pass" "0: 1 skipped, 1 passed, 0 failed" \
	'echo ok 1; echo "ok 2 # skip why"; echo 1..2'
expect "a failure counts once" "1: 0 skipped, 1 passed, 1 failed" \
	'echo ok 1; echo not ok 2; echo 1..2; exit 1'
expect "a failure needs no exit status" "1: 0 skipped, 0 passed, 1 failed" \
	'echo not ok 1; echo 1..1'
expect "a bad exit status fails" "1: 0 skipped, 1 passed, 1 failed" 'echo ok 1; echo 1..1; exit 3'
expect "a killed suite fails" "1: 0 skipped, 1 passed, 1 failed" 'echo 1..1; echo ok 1; kill -9 $$'
expect "a missing plan fails" "1: 0 skipped, 1 passed, 1 failed" 'echo ok 1'
expect "a broken plan fails" "1: 0 skipped, 1 passed, 1 failed" 'echo 1..2; echo ok 1'
expect "bailing out fails" "1: 0 skipped, 1 passed, 1 failed" \
	'echo 1..1; echo ok 1; echo Bail out!'
expect "an empty suite fails" "1: 0 skipped, 0 passed, 1 failed" 'echo 1..0'
expect "nothing but skips is no success" "1: 1 skipped, 0 passed, 0 failed" \
	'echo "1..0 # SKIP why"'
SUITE_TIMEOUT=1 expect "a hung suite fails" "1: 0 skipped, 0 passed, 1 failed" 'sleep 600'
tap_done

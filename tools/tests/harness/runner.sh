#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The suite runner counts right, and lets no broken suite pass.
#
# test:
set -u
cd "$(dirname "$0")/../../.." || exit
. tools/tests/selftests/tap.sh

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

# expect NAME 'STATUS: TOTALS' SCRIPT
expect()
{
	local output

	printf '#!/bin/sh\n%s\n' "$3" >"$tmp/sample"
	chmod +x "$tmp/sample"
	output=$(tools/tests/run "$tmp/sample" 2>&1)
	tap_is "$1" "$?: $(sed -n '$s/, in .*//p' <<<"$output")" "$2"
}

expect "passes are totalled" "0: 2 passed, 0 failed" 'echo 1..2; echo ok 1; echo ok 2'
expect "a skip fails" "1: 1 passed, 1 failed" \
	'echo ok 1; echo "ok 2 # skip why"; echo 1..2'
expect "a failure counts once" "1: 1 passed, 1 failed" \
	'echo ok 1; echo not ok 2; echo 1..2; exit 1'
expect "a failure needs no exit status" "1: 0 passed, 1 failed" \
	'echo not ok 1; echo 1..1'
expect "a bad exit status fails" "1: 1 passed, 1 failed" 'echo ok 1; echo 1..1; exit 3'
expect "a killed suite fails" "1: 1 passed, 1 failed" 'echo 1..1; echo ok 1; kill -9 $$'
expect "a missing plan fails" "1: 1 passed, 1 failed" 'echo ok 1'
expect "a broken plan fails" "1: 1 passed, 1 failed" 'echo 1..2; echo ok 1'
expect "bailing out fails" "1: 1 passed, 1 failed" \
	'echo 1..1; echo ok 1; echo Bail out!'
expect "an empty suite fails" "1: 0 passed, 1 failed" 'echo 1..0'
expect "a skipped suite fails" "1: 0 passed, 1 failed" \
	'echo "1..0 # SKIP why"'
SUITE_TIMEOUT=1 expect "a hung suite fails" "1: 0 passed, 1 failed" 'sleep 600'

# A checkout with tests of its own.
cp -r --parents tools/board/lib tools/tests/{run,lib/plan.sh} "$tmp"
cd "$tmp/tools/tests" || exit
mkdir selftests
printf '@big --board juno\n\t--online 1 N=2\n' >machines
printf '# test:\n# test: x,y --kernel latest --perf {lts,latest}\n# soak: z\n' >selftests/a.sh
printf '# test: --kernel lts\n# test: @big\n# test: --online 1 --board juno\n' >selftests/b.sh

planned()
{
	./run --list "$@" 2>&1 | sed -n 's|^\t\(tools/tests/lib/boot \)\?||p; /^run: /p' | paste -sd';'
}

tap_is "cases that need the same machine share a boot" "$(planned)" "$(printf %s \
	'-- PERF=perf-lts a PERF=perf-lts b;' \
	'--kernel latest -- PERF=perf-lts a:x,y PERF=perf-latest a:x,y;' \
	'--board juno --online 1 -- PERF=perf-lts N=2 b N= PERF=perf-lts b')"
tap_is "a tier has its own cases" "$(planned --tier soak)" '-- PERF=perf-lts a:z'
tap_is "one case runs where it is declared" "$(planned selftests/a:y)" \
	'--kernel latest -- PERF=perf-lts a:y PERF=perf-latest a:y'
tap_is "or where it is asked for" "$(planned selftests/a:y -- --board mixed)" \
	'--board mixed -- PERF=perf-lts a:y'
tap_is "an unknown test is named" "$(planned selftests/c)" 'run: selftests/c: no such test'
tap_is "an unknown machine is named" "$(planned selftests/a -- @small)" \
	'run: tools/tests/machines has no @small'

# Each of two suites waits for the other, and the second fails.
mkfifo "$tmp/meet"
printf '#!/bin/sh\n# test:\necho "%s"; echo 1..1; echo %s%s/meet\n' ok '>' "$tmp" >one
printf '#!/bin/sh\n# test:\necho "%s"; echo 1..1; cat %s%s/meet\n' 'not ok' '<' "$tmp" >two
chmod +x one two
tap_like "two suites run at once, and each has its own verdict" \
	"$(JOBS=2 SUITE_TIMEOUT=600 ./run one two)" $'\nFAILED: two: not ok\n1 passed, 1 failed'
tap_done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# 'make kunit', with one TAP line for each case that kunit.py reports.
#
# test: KERNEL=debug
set -u
cd "$(dirname "$0")/../../.." || exit
. tools/tests/selftests/tap.sh

# Cases are the results one level into the kernel's nested TAP.
# shellcheck disable=SC2317 # tap_relay calls it
cases()
{
	tr -d '\r' <build/kunit/test.log |
		sed -nE 's/^    # Subtest: (.*)/suite - \1/p; s/^    (ok|not ok) [0-9]+ /\1 - /p' |
		awk '$1 == "suite" { suite = $3; next }
			{ sub(/ - /, " - " suite "."); print; n++ } END { print "1.." n + 0 }'
}

rm -f build/kunit/test.log
tap_check "kunit.py passes, and the kernel reports no bug" tools/tests/kunit
tap_relay kunit cases
tap_done

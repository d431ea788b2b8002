#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The names that programs rely on stay. lib/interface.txt lists those that a
# release has offered on the board duo.
#
# test:

# shellcheck source=tools/tests/selftests/lib/test.sh
. "$(dirname "$0")/lib/test.sh"

names()
{
	(cd "${pmu%/*}" && find cs_etm/ -type f && grep -H . cs_etm/format/*)
	(cd "${devices%/*}" && find devices/*/ ! -type d)
	(cd /sys && ls -d module/{coresight_etm_perf{,/parameters/*},csperf_*})
	(cd /sys/kernel/tracing/events && printf 'event/%s\n' csperf/*)
}

case_names()
{
	tap_is "every released name is there" "$(names | grep -Fxvf - "$here/lib/interface.txt")" ''
}

run_cases names "$@"

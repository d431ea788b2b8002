#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Coverage, a crash and a slow call by the manual's recipes, and what all reports share.
# The arguments are csboard's. The board needs SPE, and tracers that count by perf's clock.
#
# test: --board v9:3+acpi+spe
# soak: --board clusters:2x2+acpi+catu+sysreg+spe
# soak: --board duo+sysreg+spe --kernel latest
set -uo pipefail

# shellcheck source=tools/tests/jobs/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"

# The stripped program finds its debug file by a link.
# shellcheck disable=SC2317 # tap_check calls it
build_programs()
{
	local cc=aarch64-linux-gnu-gcc from=$jobs/programs

	mkdir coverage crash slow
	$cc -O0 -g -o coverage/covered "$from"/covered*.c &&
		$cc -O0 --coverage -o coverage/gcov-covered "$from"/covered*.c &&
		$cc -O2 -g -fPIE -pie -o crash.full "$from/crash.c" &&
		aarch64-linux-gnu-objcopy --only-keep-debug crash.full crash/crash.debug &&
		aarch64-linux-gnu-objcopy -S --add-gnu-debuglink=crash/crash.debug crash.full crash/crash &&
		$cc -O2 -g -o slow/server "$from/server.c" &&
		$cc -O2 -g -o callers "$from/callers.c" &&
		$cc -O1 -g -o names "$from/names.cc"
}

set_up_jobs jobs
tap_check "the programs build" build_programs
tap_check "the guest records" boot --timeout 900 "$@" -- ./guest-jobs.sh

# shellcheck source=tools/tests/jobs/coverage.sh
. "$jobs/coverage.sh"
# shellcheck source=tools/tests/jobs/crash.sh
. "$jobs/crash.sh"
# shellcheck source=tools/tests/jobs/slow-call.sh
. "$jobs/slow-call.sh"
# shellcheck source=tools/tests/jobs/exports.sh
. "$jobs/exports.sh"
# shellcheck source=tools/tests/jobs/profiles.sh
. "$jobs/profiles.sh"
# shellcheck source=tools/tests/jobs/selection.sh
. "$jobs/selection.sh"
# shellcheck source=tools/tests/jobs/machine.sh
. "$jobs/machine.sh"
# Longer ones are cut at a sync, and OpenCSD cannot start at one that holds an atom.
oracle "OpenCSD agrees on the short recordings" {moves,names,strobed,threads,wild,coverage/perf}.data
tap_done

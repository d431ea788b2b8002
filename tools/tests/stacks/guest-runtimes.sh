#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest, and records the programs of runtimes.sh.

# shellcheck source=tools/tests/cstrace/record.sh
. ./record.sh

# ends NAME COMMAND...: perf ends as its program did.
ends()
{
	perf record -q --no-buildid --no-bpf-event -o "$1.data" -e cs_etm//u -Se -m,4M \
		-- "${@:2}" >/dev/null 2>&1
}

save_vdso
taskset -p f $$ >/dev/null
record service -e cs_etm//u -m,16M -- ./service
ends go-nil ./service nil
ends go-panic ./service panic
ends rust-unwind ./unwinds
ends rust-abort ./aborts
ends rust-caught ./unwinds catch
exit 0

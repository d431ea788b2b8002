#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guest-stacks.sh RUNS: runs in the guest, and records the programs of suite.sh.

# shellcheck source=tools/tests/cstrace/record.sh
. ./record.sh

save_vdso
taskset -p f $$ >/dev/null
for program in tangle-seed*[0-9]; do
	record "$program" -e cs_etm//u -m,16M -- taskset 1 "./$program"
done
record shapes -e cs_etm//u -m,16M -- ./shapes
record strays -e cs_etm//u -- ./strays
record timed -e cs_etm/cycacc,timestamp/u -m,16M -- ./shapes timed
for program in old new optimised; do
	thread $program cycacc ./$program
done
cp old program
for name in time-spent change; do
	bash -e recipes/$name >$name.out 2>&1 || exit
done
for build in old new; do
	cp $build /tmp/rebuilt
	thread rebuilt-$build '' /tmp/rebuilt
done
# Four threads on the two CPUs of one sink, whose small buffer is drained often.
record crowd -e cs_etm//u -m,1M -- taskset -c 0,1 ./shapes crowd

# shellcheck disable=SC2016 # for the inner shell
record ends -e cs_etm//u -m,16M -- bash -c 'for mode in "$@"; do
		./ends $mode &
		echo "$mode $!"
		wait
	done
	./ends killed | { read -r pid; echo "killed $pid"; kill -9 $pid; }' - \
	fault abort healthy throw noexcept overflow trap raising exiting recovering 2>/dev/null

# By the manual's recipe. perf ends as its program did.
for ((run = 0; run < $1; run++)); do
	for mode in fault abort healthy; do
		perf record -q --no-buildid --no-bpf-event -o "$mode-$run.data" -e cs_etm//u -Se -m,128K \
			-- ./ends $mode
	done
done 2>/dev/null
exit 0

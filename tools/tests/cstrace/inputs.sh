#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cstrace on every shape that perf writes, and on code that no file on the host holds.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"

causes()
{
	cstrace check "$@" | awk -F ': ' '/^gap/ { print $2 }' | sort -u | xargs
}

set_up inputs
ln -s .. symfs/share
ln -s "$build/symfs/opt" symfs
aarch64-linux-gnu-gcc -O1 -o jit "$tests/jit.c"
aarch64-linux-gnu-gcc -O1 -D_GNU_SOURCE -static -o overlay "$tests/overlay.c"
aarch64-linux-gnu-gcc -O1 -o plugins "$tests/plugins.c"
while read -r name options; do
	# shellcheck disable=SC2086 # several words
	aarch64-linux-gnu-gcc -O1 -DNAME="in_${name%.so}" $options -o "$name" "$tests/plugin.c"
done <<'END'
one.so -shared -fPIC
two.so -shared -fPIC -DSOUND
broken.so -shared -fPIC -DBROKEN
first -static
second -static
aligned -static-pie
dynamic
END
tap_check "the guest records" boot --timeout 900 "$@" -- ./guest-inputs.sh

for name in {lts,latest}-{file,packed,piped}; do
	tap_is "$name: whole, and exact" "$(causes "$name")$(counts "$name" outer middle leaf spin)" \
		'2006/1 2500/500 2000/1000 2702/1'
done
for name in {lts,latest}-piped; do
	tap_is "$name: the pipe itself gives the same" "$(<"$name.csv")" "$(cstrace profile "$name" --csv)"
done

gives "container: the program is not at its path" 1 'missing image: /tmp/box/program' \
	cstrace check container
tap_like "container: it comes from the build-ID cache" \
	"$(cstrace profile container --buildid-dir cache --csv 2>&1)" $'\nspin,/tmp/box/program,965,1\n'

tap_is "overlay: the old code is counted until it is replaced" "$(counts overlay original)" 21/7
tap_like "overlay: the rest is a gap" "$(causes overlay)" '^(ambiguous|missing) image$'
tap_is "moved: so it is if mremap replaces it" "$(causes moved) $(counts moved original)" \
	'ambiguous image 21/7'
gives "patched: code with another branch is in doubt" 1 'verdict doubtful: .* in doubt' cstrace check patched
tap_is "plugins: each has its own calls, though one in between fails to load" \
	"$(causes plugins)$(counts plugins in_one in_two)" '40/40 120/120'
tap_is "plugins: so they have if records end in the middle of loads" \
	"$(causes plugins-cut)$(counts plugins-cut in_one in_two in_broken)" '40/40 120/120 0/0'
tap_is "plugins: so they have in a thread's buffer" \
	"$(causes plugins-thread)$(counts plugins-thread in_one in_two)" '40/40 80/80'
for cpu in 0 1; do
	tap_is "plugins: so they have beside another recording, on CPU $cpu" \
		"$(causes plugins-split-$cpu)$(counts plugins-split-$cpu in_one in_two)" '200/200 400/400'
done
for name in plugins-{crowd,snapshot}; do
	tap_is "$name: so they have in four processes on two CPUs" \
		"$(causes "$name")$(counts "$name" in_one in_two)" '240/240 480/480'
done
IFS='/ ' read -r _ one _ two _ broken < <(counts plugins-moving in_one in_two in_broken)
tap_is "plugins: a thread that changes CPU has gaps, but no call that it did not make" \
	"$((one > 0 && one <= 40)) $((two > 0 && two <= 120)) $broken" '1 1 0'
tap_is "replaced: the first program under a path is a gap, and not the second" \
	"$(causes replaced) $(counts replaced in_second)" 'missing image 3/3'
for name in original copy; do
	tap_like "overwritten: so it is if the file is written in place, by the recording's $name" \
		"$(<overwritten-$name.out)" $'/tmp/again: the file was changed meanwhile.*\nin_second,/tmp/again,3,3\n'
done
tap_is "reused: three programs with one PID" \
	"$(causes reused)$(counts reused in_first in_second)" '2/2 1/1'
tap_is "reused: and with all CPUs traced, before ten short programs" \
	"$(causes reused-all)$(counts reused-all in_first in_second)" '1/1 1/1'
tap_is "aligned: programs that Linux maps twice" \
	"$(causes aligned)$(counts aligned in_aligned in_dynamic)" '4/4 4/4'
tap_is "jit: whole, and exact" "$(causes jit)$(counts jit twice count_down)" '150/25 10050/50'
tap_like "python: whole, with each call of a function's trampoline" \
	"$(causes python)$(counts python 'py::f:<string>')" '^[1-9][0-9]*/123$'

tap_is "a long record has one mark for its exec" "$(cstrace timeline long-exec | grep -c '"exec"')" 1
for size in 16K 64K; do
	tap_is "a $size snapshot across execs lacks only what was overwritten" "$(causes execs-$size)" overwritten
done
tap_like "the larger has the ends of several programs before the last" \
	"$(counts execs-64K sched_setaffinity)" '/[2-4]$'

tap_is "namespace: whole, and exact" "$(causes namespace)$(counts namespace spin spin_b)" \
	'60040/20 120040/20'
tap_like "namespace: each loop has its own thread" \
	"$(turns namespace spin 1) $(turns namespace spin_b 1)" '^2:20000 3:40000$'
rm patched.data
oracle "OpenCSD agrees on every other recording" ./*.data
tap_done

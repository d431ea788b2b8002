#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A faster build by the manual's recipes: Debian's Lua is recorded, and rebuilt by
# clang and by BOLT. The arguments are csboard's.
#
# bench:
set -uo pipefail

# shellcheck source=tools/tests/jobs/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"

answer=34623

# percent PART WHOLE
percent()
{
	awk -v part="$1" -v whole="$2" 'BEGIN { printf "%.1f", 100 * part / whole }'
}

bytes()
{
	reads check "$1" | awk '$1 == "whole:" { print $2 }'
}

set_up_jobs faster
use_compiler_tools
cp -r "$compiler_tools/lua" "$jobs/programs/work.lua" .
mv work.lua lua
tap_check "Lua builds" recipe lua build-first
tap_check "the guest records it" boot --timeout 1800 "$@" -- ./guest-faster.sh
for name in record strobe; do
	tap_like "the recipe build-$name runs" "$(<lua/build-$name.out)" "^$answer"$'\n.*status 0$'
done
tap_check "clang builds it again with the profile" recipe lua build-clang
tap_check "BOLT lays it out" recipe lua build-bolt
tap_like "BOLT finds no range that does not fit" "$(<lua/build-bolt.out)" \
	'traces mismatching disassembled function contents: 0 '
reads export --format lcov --object lua/lua lua/perf.data -o lua.info
tap_check "genhtml takes the coverage of that build" genhtml -q --branch-coverage -o html lua.info

full=$(bytes lua/perf.data) strobed=$(bytes lua/strobed.data)
tap_cmp "a strobed recording is whole, and has at most an eighth of the bytes" \
	$((8 * ${strobed:-full})) -le "$full"
reads export --format llvm --object lua/lua -o strobed.ranges lua/strobed.data
llvm-profgen --binary=lua/lua --unsymbolized-profile=strobed.ranges --use-offset=0 \
	--output=strobed.prof 2>profgen.log
overlap=$(llvm-profdata overlap --sample lua/lua.prof strobed.prof |
	sed -n 's/.*Whole program profile similarity: \([0-9.]*\)%.*/\1/p')
tap_diag "strobed: $(percent "$strobed" "$full")% of the bytes, and an overlap of $overlap%"
tap_cmp "its profile overlaps the full one by 90%" "${overlap%.*}" -ge 90
for version in lts latest; do
	tap_cmp "perf $version decodes it" "$(host_perf $version script -i lua/strobed.data \
		--symfs symfs --itrace=i1000ie -F ip,sym 2>perf.log | grep -c luaV_execute)" -gt 100
done

tap_check "the guest records the new builds" \
	boot --timeout 1800 "$@" -- ./guest-faster.sh lua.fdo lua.bolt
ln -s lua/perf.data lua.data
declare -A taken
for name in lua.fdo lua.bolt; do
	tap_is "$name gives the same answer" "$(<$name.out)" "$answer"
done
for name in lua lua.fdo lua.bolt; do
	tap_check "$name is traced whole" reads check $name.data
	taken[$name]=$(reads branches $name.data | wc -l)
	tap_diag "$name: ${taken[$name]} taken branches, $(percent "${taken[$name]}" "${taken[lua]}")%," \
		"in $(reads profile --csv $name.data | total) instructions"
done
tap_cmp "BOLT's build takes at least 10% fewer branches" \
	$((10 * ${taken[lua.bolt]})) -le $((9 * taken[lua]))
tap_done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A faster build by the manual's recipes: Debian's Lua is recorded, and rebuilt by
# clang, by BOLT and by GCC. The arguments are csboard's.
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
	reads check "$1" | awk '$1 ~ /^(whole|sampled):/ { print $2 }'
}

set_up_jobs faster
use_compiler_tools
wrap gcc aarch64-linux-gnu-gcc
for compiler in clang gcc; do
	cp -r "$compiler_tools/lua" $compiler
	cp "$jobs/programs/work.lua" $compiler
done
tap_check "clang builds Lua" recipe clang build-first
tap_check "GCC builds it" recipe gcc gcc-first
tap_check "the guest records it" boot --timeout 1800 "$@" -- ./guest-faster.sh
for name in record strobe; do
	tap_like "the recipe build-$name runs" "$(<clang/build-$name.out)" "^$answer"$'\n.*status 0$'
done
tap_check "clang builds it again with the profile" recipe clang build-clang
tap_check "and with the profile that has contexts" recipe clang build-contexts
tap_check "GCC builds it again" recipe gcc gcc-again
(cd gcc && gcc -O2 -g -c -fauto-profile=lua.afdo ltable.c \
	-fdump-ipa-afdo-details-blocks-lineno=ltable.afdo)
tap_is "GCC's dump has the calls of a function" \
	"$(awk '/ luaH_getshortstr \(struct/ { found = 1 }
		found && /basic block 2,/ { print $9; exit }' gcc/ltable.afdo)" \
	"$(reads profile --csv --symbol luaH_getshortstr gcc/cstrace.data |
		awk -F, '$1 == "luaH_getshortstr" { print $4 }')"
line=$(grep -nF 'return hashmod(t, cast_int(ui))' gcc/ltable.c | cut -d: -f 1)
tap_is "and the count of a line that was inlined into another" \
	"$(awk -v line="[ltable.c:$line:" '
		/ luaH_getint \(struct/ { found = 1 } /basic block/ { count = $9 }
		found && index($0, line) && !/DEBUG/ { print count; exit }' gcc/ltable.afdo)" \
	"$(reads export --format lcov --symbol luaH_getint --object gcc/lua gcc/cstrace.data |
		sed -n "s/^DA:$line,\\([1-9]\\)/\\1/p" | grep . || echo none)"
tap_check "BOLT lays it out" recipe clang build-bolt
tap_like "BOLT finds no range that does not fit" "$(<clang/build-bolt.out)" \
	'traces mismatching disassembled function contents: 0 '
reads export --format lcov --object clang/lua clang/cstrace.data -o lua.info
tap_check "genhtml takes the coverage of that build" genhtml -q --branch-coverage -o html lua.info

full=$(bytes clang/cstrace.data) strobed=$(bytes clang/strobed.data)
tap_cmp "a strobed recording has no gap, and at most an eighth of the bytes" \
	$((8 * ${strobed:-full})) -le "$full"
reads export --format llvm --object clang/lua -o strobed.ranges clang/strobed.data
llvm-profgen --binary=clang/lua --unsymbolized-profile=strobed.ranges --use-offset=0 \
	--output=strobed.prof 2>profgen.log
overlap=$(llvm-profdata overlap --sample clang/lua.prof strobed.prof |
	sed -n 's/.*Whole program profile similarity: \([0-9.]*\)%.*/\1/p')
tap_diag "strobed: $(percent "$strobed" "$full")% of the bytes, and an overlap of $overlap%"
tap_cmp "its profile overlaps the full one by 90%" "${overlap%.*}" -ge 90
for version in lts latest; do
	tap_cmp "perf $version decodes it" "$(host_perf $version script -i clang/strobed.data/perf.data \
		--symfs symfs --itrace=i1000ie -F ip,sym 2>perf.log | grep -c luaV_execute)" -gt 100
done

builds=(clang/lua.{fdo,cs,bolt} gcc/lua.fdo)
for name in "${builds[@]}"; do
	tap_check "the guest records $name" boot --timeout 900 "$@" -- ./guest-faster.sh "$name"
done
ln -s clang/cstrace.data clang-lua.data
ln -s gcc/cstrace.data gcc-lua.data
declare -A taken ran
for name in "${builds[@]/\//-}"; do
	tap_is "$name gives the same answer" "$(<"$name.out")" "$answer"
done
for name in clang-lua{,.fdo,.cs,.bolt} gcc-lua{,.fdo}; do
	tap_check "$name is traced whole" reads check "$name.data"
	taken[$name]=$(reads branches "$name.data" | wc -l)
	ran[$name]=$(reads profile --csv "$name.data" | total)
done
for name in clang-lua{,.fdo,.cs,.bolt} gcc-lua{,.fdo}; do
	tap_diag "$(printf '%-14s %9d taken branches %5s%% %10d instructions %5s%%' "$name" \
		"${taken[$name]}" "$(percent "${taken[$name]}" "${taken[${name%.*}]}")" \
		"${ran[$name]}" "$(percent "${ran[$name]}" "${ran[${name%.*}]}")")"
done
for name in "${builds[@]/\//-}"; do
	tap_cmp "$name takes at least 10% fewer branches" \
		$((10 * ${taken[$name]})) -le $((9 * ${taken[${name%.*}]}))
done
tap_done

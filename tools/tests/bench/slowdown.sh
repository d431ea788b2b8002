#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# slowdown.sh [ROW...]
# How much longer an interpreter takes when it is traced, by the board's clock.
# DRIVERS=own leaves out the in-tree drivers, and MODIFIERS=+fast changes every board.
#
# bench:
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# The target is the most slowdown in percent. The jobs are those of each recording.
# row            board         target  recordings  jobs  perf's options
table='
etr              duo           3       1           1
etr_thread       duo           3       1           1     --per-thread
etr_snapshot     duo           3       1           1     -Se
etr_2            duo           6       1           2
etr_2_snapshot   duo           6       1           2     -Se
etr_2_owners     duo           50      2           1
etr_4            clusters:1x5  10      1           4     -m,16M
etf              duo+etf       -       1           1     -e cs_etm/@tmc_etf0/u -C 0
etf_2            duo+etf       -       1           2     -e cs_etm/@tmc_etf0/u -C 0,1
trbe             v9:4          3       1           1
trbe_3           v9:4          3       1           3     -m,32M
trbe_snapshot    v9:4          3       1           1     -Se
trbe_thread      v9:4          20      1           1     --per-thread'

# With the in-tree drivers, a snapshot of a TRBE does not end on the board.
not_for_mainline=trbe_snapshot

# shellcheck disable=SC2317 # provide calls it
fetch_lua()
{
	rm -rf ./*
	unpack lua5.4:arm64
}

# The guest runs the interpreter from its /tmp.
set_up_lua()
{
	local lua

	lua=$(provide lua 10 '' fetch_lua)/usr/bin/lua5.4
	for_guest=("$lua" "$top/tools/tests/"{jobs/programs/work.lua,bench/timed.lua})
	mkdir -p "$scratch/symfs/tmp"
	ln -s "$build/symfs/"{bin,lib,opt,usr} "$scratch/symfs"
	ln -s "$lua" "$scratch/symfs/tmp"
	ln -s "$recordings/[vdso]" "$scratch/symfs"
	SYMFS=$scratch/symfs
}

# is_whole FILE: a snapshot may lack its oldest trace, and nothing else.
is_whole()
{
	[[ $(verdict "$1") == *'status 0' || ($1 == *_snapshot.* && $(gap_causes "$1") == overwritten) ]]
}

# examine DRIVERS ROW: sets figure[DRIVERS.ROW.{bytes,flawed}].
examine()
{
	local file bytes=0 flawed=0

	for file in "$recordings/$2".*.data; do
		if [[ $1 == own ]] && ! is_whole "$file"; then
			flawed=$((flawed + 1))
			tap_diag "$2: $(verdict "$file" | grep -v '^id ' | tail -n 12)"
		fi
		bytes=$((bytes + $(stat -c %s "$file")))
	done
	figure[$1.$2.bytes]=$bytes figure[$1.$2.flawed]=$flawed
}

# time_board DRIVERS BOARD: one boot, for all the rows of that board.
time_board()
{
	local name board count jobs options runs=() names=()
	local -A dummies=()

	while read -r name board _ count jobs options; do
		[[ $board == "$2" && $1.$name != "mainline.$not_for_mainline" ]] || continue
		names+=("$name")
		[[ $options == -e* ]] || options+=' -e cs_etm//u'
		runs+=("$name $count $jobs $options")
		dummies[$2.$count.$jobs]="$2.$count.$jobs $count $jobs -e dummy:u"
	done <<<"$table"
	((${#runs[@]})) || return 0
	collect "$1" "--board $2${MODIFIERS-} --drivers $1 --memory 2048" bench/timed.sh \
		"${dummies[@]}" "${runs[@]}"
	for name in "${names[@]}"; do
		examine "$1" "$name"
	done
}

# ratio DRIVERS ROW DUMMY: nothing if the row has not run.
ratio()
{
	[[ ! -v figure[$1.$2] ]] || echo "${figure[$1.$2]} / ${figure[$1.$3]}"
}

megabytes()
{
	[[ ! -v figure[$1.bytes] ]] || echo "${figure[$1.bytes]} / 1e6"
}

for name; do
	grep -q "^$name " <<<"$table" ||
		die "there is no row '$name', only: $(cut -d' ' -f1 <<<"$table" | xargs)"
done
table=$(grep -E "^($(IFS='|' && echo "${*:-\\w+}")) " <<<"$table")
set_up_lua
mapfile -t boards < <(awk '!seen[$2]++ { print $2 }' <<<"$table")
for board in "${boards[@]}"; do
	for drivers in ${DRIVERS:-own mainline}; do
		time_board "$drivers" "$board"
	done
done

heading "Time, over that with a dummy event"
while read -r name board most count jobs _; do
	dummy=$board.$count.$jobs
	row "$name" %.3f "$(ratio own "$name" "$dummy")" "$(ratio mainline "$name" "$dummy")"
	row "  MB recorded, of jobs of $((${figure[own.$dummy]} / 1000000)) ms" %.1f \
		"$(megabytes "own.$name")" "$(megabytes "mainline.$name")"
	target "$name: every recording is whole" "${figure[own.$name.flawed]} == 0"
	# A job makes 25 MB, of which a snapshot keeps a default buffer.
	least=$((24 * count * jobs))
	[[ $name != *_snapshot ]] || least=3.7
	target "$name: it holds the jobs' trace" "$(megabytes "own.$name") > $least"
	[[ $most == - ]] ||
		target "$name: at most $most% slower" "$(ratio own "$name" "$dummy") <= 1 + $most / 100"
done <<<"$table"
tap_done

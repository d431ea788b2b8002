#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each release's recordings give what that release's cstrace printed for them. A
# later one may add lines to "check". They were made on the board duo, with Linux
# and perf 6.12, of the program whose source lies beside them:
#
#	thread		cs_etm//u --per-thread
#	cpus		cs_etm//u
#	options		cs_etm/timestamp,cycacc,retstack,contextid/u --per-thread
#	snapshot	cs_etm//u --per-thread -Se -m,128K
#	sink		cs_etm/@tmc_etr0/u --per-thread, which has a gap
#	strobed		cs_etm/strobe_window=500,strobe_period=4/u --per-thread, whose
#			last line of "check" is corrected from "whole"
#	wrapped		cs_etm//u --per-thread -Se -m,16K
#	trbe-NAME	the like on the board v9:4; the wrapped one is by CPU
#
# test:
set -uo pipefail

# shellcheck source=tools/board/lib/build.sh
. "$(dirname "$(realpath "$0")")/../../board/lib/build.sh"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"
restart_inside "$@"

cstrace()
{
	"$build/host/cstrace/cstrace" "$@" --symfs symfs "$name.data"
}

(building build_host tools/cstrace) || exit
for recording in "$top"/tools/tests/release/*/*.data; do
	cd "${recording%/*}" || exit
	name=$(basename "$recording" .data)
	title=${PWD##*/}/$name

	output=$(cstrace check)
	tap_is "$title: the status of check" $? "$(grep -c ^incomplete: "$name.check")"
	tap_is "$title: its lines" "$(grep -Fxf "$name.check" <<<"$output")" "$(<"$name.check")"
	tap_is "$title: profile" "$(cstrace profile --csv 2>/dev/null)" "$(<"$name.csv")"
	tap_is "$title: branches" "$(cstrace branches 2>/dev/null | sha256sum)" \
		"$(sed -n "s/ $name.branches\$/ -/p" branches.sha256)"
done
tap_done

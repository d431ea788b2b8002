#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# broken.sh [PATTERN]
# Each case of selftests/stress/silicon.sh fails with drivers that have been given
# the mistake that it is about, and for that reason.
#
# soak:
set -u
# shellcheck source=tools/tests/board/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"

copy=build/broken/source
objects=$build/broken/objects
altered=$build/broken/altered
sources=(Kbuild drivers include)

make_broken_modules()
{
	local module_sources=("${sources[@]/#/$copy/}")

	kbuild lts "$objects" CONFIG_{CSPERF_{KUNIT_TEST,SPE,TRBE},PMU_LOOKUP{,_TEST,_SAMPLE}}= modules
}

# mistake NAME CASE FILE SED_SCRIPT SYMPTOM
mistake()
{
	local file=drivers/coresight/$3 output

	[[ $1 =~ $pattern ]] || return 0
	echo "$file" >>"$altered"
	sed "$4" "$top/$file" >"$top/$copy/$file"
	if cmp -s "$top/$file" "$top/$copy/$file"; then
		tap_fail "$1" "$4 changes nothing in $file"
	elif ! output=$(make_broken_modules 2>&1); then
		tap_fail "$1" "$output"
	elif output=$("$top/tools/tests/run" "selftests/stress/silicon:$2" -- \
		@harsh --modules "$objects/drivers/coresight" 2>&1); then
		tap_fail "$1" "$2 passes"$'\n'"$output"
	else
		tap_like "$1: $2 fails" "$output" "$5"
		tap_diag "$(grep -Em 1 -e "$5" <<<"$output")"
	fi
	cp "$top/$file" "$top/$copy/$file"
}

pattern=${1-}
rm -rf "${top:?}/$copy"
mkdir -p "$top/$copy"
(cd "$top" && cp -a "${sources[@]}" "$copy") || exit
# The objects are kept, but none may keep an earlier run's mistake.
[[ ! -e $altered ]] || (cd "$top/$copy" && xargs touch <"$altered") || exit
: >"$altered"

mistake "a TMC is polled only once" haste tmc/control.c \
	's/if (likely(!wait_ready(tmc, status)))/if ((*status = csperf_read(\&tmc->hw, TMC_STS)) != 1)/' \
	'rule state: tmc_et[rf]0: '
mistake "a slow flush discards the window" slow_flush tmc/etr.c \
	's/if (status & TMC_STS_MEMERR)/if (ret)/' \
	'not ok .* tmc_etr0 flushes for 5 ms: its trace is kept'
mistake "trace is not invalidated" caches sink/dma.c \
	's/dma_sync_single_for_cpu/dma_sync_single_for_device/' \
	'not ok .* an ETR that is not coherent'
mistake "a window is not cleaned" caches sink/dma.c \
	's/size && dma->need_sync;/size \&\& dma->need_sync \&\& for_cpu;/' \
	'rule cache: tmc_etr0: '
mistake "links are set up only once" cluster_power core/path.c \
	's/ops->lost && ops->lost(node->hw)/false/' \
	'rule order: etm0: '
mistake "the address width is ignored" reach tmc/etr.c \
	's/FIELD_GET(TMC_DEVID_AW, devid)/40/' \
	'rule dma: tmc_etr1: .* beyond its reach'
mistake "SoC-600 is aligned as SoC-400" alignment tmc/etr.c \
	's/? SOC600_ALIGN/? SOC400_ALIGN/' \
	'rule dma: tmc_etr2: .* not at a multiple of 4 KiB'
mistake "a TPIU must stop" stuck_tpiu link/link.c \
	's/csperf_complain(hw, "does not stop.*/return -EIO;/' \
	'not ok .* it refuses nothing'
tap_done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The package's modprobe rules give BOARD to the drivers that can use it.
#
# test: BOARD=clusters:1x1 WINNER=csperf SINK=tmc_etr0
# test: BOARD=clusters:1x1+notracer=0 WINNER=coresight SINK=tmc_etr0
# test: BOARD=foreign-sink.dts.sh WINNER=coresight SINK=tpiu0
# test: BOARD=v9:1+spe+acpi WINNER=csperf SINK=trbe0
# soak: BOARD=v9:1+spe WINNER=csperf SINK=trbe0
# soak: BOARD=clusters:1x1+{sysreg,acpi+catu} WINNER=csperf SINK=tmc_etr0
# soak: BOARD=clusters:1x1+notracer=0+acpi WINNER=coresight SINK=tmc_etr0
cd "$(dirname "$0")/../../.." || exit
if [[ $BOARD == *.dts.sh ]]; then
	dtb=$(mktemp --suffix=.dtb)
	trap 'rm "$dtb"' EXIT
	"tools/tests/lib/$BOARD" | tools/board/toolchain run dtc -q -o "$dtb"
fi
tools/board/csboard run --board "${dtb:-$BOARD}" --drivers none --share tools -- \
	tests/package/guest-rule.sh "${WINNER:?}" "${SINK:?}"

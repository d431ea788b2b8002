#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The package's modprobe rules give BOARD to the drivers that can use it.
#
# test: BOARD=clusters:1x1 WINNER=csperf
# test: BOARD=clusters:1x1+notracer=0 WINNER=coresight
cd "$(dirname "$0")/../../.." || exit
exec tools/board/csboard run --board "${BOARD:?}" --drivers none --share tools -- \
	tests/package/guest-rule.sh "${WINNER:?}"

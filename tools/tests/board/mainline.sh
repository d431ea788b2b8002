#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mainline.sh BOARD KERNEL
# Mainline's drivers, unchanged, record exactly on the newer boards.
#
# test: v9:4+acpi latest
# test: clusters:2x2+acpi+catu lts
# soak: v9:4+acpi lts
# soak: clusters:2x2+acpi+catu latest
# soak: {v9:4,duo+sysreg,v9:2+v2+vhe} {lts,latest}
set -u
# shellcheck source=tools/tests/board/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"

guest --drivers mainline --board "$1" --kernel "$2" -- ./record-per-cpu.sh &>output
tap_is "the guest ends well, and no rule is broken" $? 0
tap_is "a per-CPU recording is exact" "$(branches moves.data spin+0x8)" 3000
tap_is "user space stays exact amid the kernel's trace" "$(branches kernel.data spin+0x8)" 1000
tap_is "exact with cycles and the return stack" \
	"$(branches options.data leaf+0x4 spin+0x8)" "400 1000"

# In-tree, preset 2 traces one window in five.
turns=$(branches strobed.data spin+0x8)
tap_cmp "strobing traces a share of a loop" "$turns" -gt 180000
tap_cmp "and leaves out the rest" "$turns" -lt 220000
tap_is "autofdo has the configid that our drivers give it" \
	$(($(cut -d= -f2 autofdo))) $((0xa7c3dddd))

if [[ $1 == v9:* ]]; then
	tap_cmp "full buffers interrupt" "$(<interrupts)" -gt 0
	calls=$(branches full.data leaf+0x4)
	tap_cmp "trace goes on after that" "$calls" -gt 180000
	tap_cmp "and fill mode loses some" "$calls" -lt 200000
fi
((tap_failures == 0)) || tap_diag "$(<output)"
tap_done

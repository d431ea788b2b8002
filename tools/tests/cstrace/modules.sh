#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A module's trace without kcore, as simpleperf records it: the code comes from the .ko file.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"
# shellcheck source=tools/tests/cstrace/forge.sh
. "$tests/forge.sh"

set_up modules
base=0xffff800079000000

# module SOURCE: the file own-one.ko, with the functions f and g.
module()
{
	aarch64-linux-gnu-as -o symfs/own-one.ko <<<".globl f, g; .type f, %function; .type g, %function; $1"
}

# ran PATH INSTRUCTION PACKET...: the verdict on trace in the kernel from that instruction on.
# shellcheck disable=SC2119 # a plain tracer
ran()
{
	perf_data "$(tracer)" "$(record 1 1 "$(le 4 -1 0)$(le 8 $base 4096 0)$(text "$1")")" \
		"$(record 3 0 "$(le 4 100 100)$(text case)")" \
		"$(raw "$sync$info$on$(here "$2" 31)" "${@:3}")"
	verdict forged
}

module 'f: nop; b f; .size f, 8'
tap_is "a branch to a global function is filled in" "$(ran /own-one.ko 0 "$(repeated 100 $E)")" 200
tap_is "the module goes by its name" \
	"$(cstrace profile forged --csv --object own-one.ko | tail -n +2 | cut -d, -f 1-3)" 'f,[own_one],200'
xz -k symfs/own-one.ko
tap_is "it may be compressed" "$(ran /own-one.ko.xz 0 "$(repeated 100 $E)")" 200

module 'f: nop; bl printk; b f; .size f, 12'
tap_is "a call out of it is a gap" "$(ran /own-one.ko 0 $E $E $E)" 'missing image, 2'

# The kernel makes room for a veneer of three instructions for the call, and for one more.
module '.section .plt, "ax"; .byte 0
	.section .text.f, "ax"; f: bl g; b f; .size f, 8
	.section .text.g, "ax"; g: nop; ret; .size g, 8'
tap_is "its sections lie where the kernel puts them" \
	"$(ran /own-one.ko 6 $E $E "$(to 7)" $E) $(counts forged f g | sed 's|/[0-9]*||g')" '4 2 2'

module 'f: nop; 1: nop; b f; g: ret; .size f, 12
	.section __jump_table, "aw"; .long 1b - ., g - .; .quad 0'
tap_is "a static key is a gap" "$(ran /own-one.ko 0 $E $E $E)" 'missing image, 2'
tap_done

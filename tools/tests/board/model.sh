#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The model and mkboard by themselves, and then under mainline's drivers and
# stock perf, which owe nothing to this project.
#
# test:
set -u
# shellcheck source=tools/tests/board/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"

# The kinds of device on a board, in order.
parts()
{
	mkboard graph "$1" | awk '!/^\t/ { print $3 }' | xargs
}

refusal()
{
	mkboard plan "$1" 2>&1
	echo "status $?"
}

# packets FILE PATTERN: how many of the recording's packets match.
packets()
{
	"$host_perf" report -D -i "$1" 2>&1 | grep -cE "$2"
}

also=tools/board/model building build_host tools/tests/board || exit
tap_relay model "$build/host/board/model-test"

tap_is "mixed has an ETR and an ETF" "$(parts mixed)" "etm etm funnel etr etm etm funnel etf"
tap_is "modifiers apply to one cluster" "$(parts clusters:2x1+etb=0+tpiu=1+notracer=1)" \
	"etm funnel etb funnel replicator tpiu etr"
tap_is "128 CPUs share a sink through funnels of eight" \
	"$(parts clusters:1x128 | xargs -n1 | sort | uniq -c | xargs)" "128 etm 1 etr 19 funnel"
tap_is "Juno r2 has its big and little tracers" \
	"$(mkboard graph juno-r2 | awk '$3 == "etm" { print $4 }' | xargs)" "a72 a72 a53 a53 a53 a53"
dtc -q -o odd.dtb "$top/tools/tests/board/odd.dts"
tap_is "undriven and disabled devices are kept" "$(parts odd.dtb)" "etm funnel other disabled"
tap_like "dangling ports and cycles are kept" "$(mkboard graph odd.dtb | xargs)" \
	"9 <- nothing 0 -> funnel:0"

head -c 200 odd.dtb >cut.dtb
while read -r board cause; do
	tap_like "$board is refused" "$(refusal "$board" | xargs -d '\n')" "$cause.* status 2$"
done <<-END
	trio unknown board 'trio'
	clusters:0x4 expected clusters:NxM
	duo+turbo unknown board modifier 'turbo'
	duo+notracer=4 has no CPU 4
	duo+etb=1 not the first of a cluster
	juno+nosg=2 not the first of a cluster
	juno+etb applies only to
	absent.dtb neither a file
	cut.dtb not a device tree blob
END

guest --drivers mainline --board clusters:2x1+etf+tpiu+a53=1+losescontext=1 --stats stats \
	--fault overflow:etm1:while=overflow -- ./record.sh &>output
tap_is "a broken rule ends csboard with 125" $? 125
tap_like "and is named, as the only one" "$(grep rule output)" \
	"^csboard: broken hardware rule: rule state: tmc_etr0: a pointer read while Running$"

tap_is "exact across two sinks and a power-down" "$(branches moves.data spin+0x8)" 3000
tap_is "exact with cycles, return stack, timestamps and context IDs" \
	"$(branches options.data leaf+0x4 spin+0x8)" "4000 1000"
for packet in I_CCNT I_TIMESTAMP CID=0x; do
	tap_cmp "that recording has $packet" "$(packets options.data $packet)" -gt 10
done
tap_is "exact with branch broadcast" "$(branches broadcast.data spin+0x8)" 20000
tap_cmp "which gives each branch an address" "$(packets broadcast.data I_ADDR)" -gt 20000
tap_is "a range filter, into an ETF" "$(branches range.data leaf+0x4 spin+0x8)" "0 1000"
tap_is "start and stop filters" "$(branches points.data leaf+0x4 spin+0x8)" "14 1000"
tap_is "user space stays exact amid the kernel's trace" "$(branches kernel.data spin+0x8)" 1000
tap_cmp "which has the returns from system calls" "$(packets kernel.data I_EXCEPT_RTN)" -gt 100
tap_cmp "an overflow comes on request" "$(packets overflow.data I_OVERFLOW)" -gt 0
for name in register_{reads,writes} etm_enables {traced,kernel}_instructions trace_bytes; do
	tap_cmp "--stats counts $name" "$(awk -v name="$name" '$1 == name { print $2 }' stats)" -gt 0
done
((tap_failures == 0)) || tap_diag "$(<output)"
tap_done

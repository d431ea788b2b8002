#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Shapes of perf.data that no test can order from perf or the drivers, made by hand.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
# shellcheck source=tools/tests/cstrace/forge.sh
. "$tests/forge.sh"
restart_inside "$@"

ete=0x47705a13

# decodes NAME VERDICT RECORD...
decodes()
{
	perf_data "${@:3}"
	tap_is "$1" "$(verdict forged)" "$2"
}

# ran SYMBOL...: "instructions/calls" of each.
ran()
{
	counts forged "$@"
}

execs_marked()
{
	cstrace timeline forged 2>/dev/null | grep -c '"exec"'
}

other_writers()
{
	local trace section framed

	framed=$(frames 16 "$(start)" $E 07 $E)
	ring=0 decodes "ETE's magic on an ETMv4 goes by its DEVARCH" 8 "$(tracer 0x47724a13)" \
		"$(mapping /loop)" "$(aux 0 $((${#framed} / 2)))" "$(ring=0 copy 0 "$framed")"
	decodes "raw trace may be padded at both ends" 8 "$(tracer $ete)" "$(mapping /loop)" \
		"$(raw 707070 "$(start)" $E $E 7070)"
	trace=$(start)${E}0000000000
	decodes "perf's padding of a copy is not the trace that follows it" 8 "$(tracer $ete)" \
		"$(mapping /loop)" "$(aux 0 27 0x100)" "$(copy 0 "$trace")" \
		"$(aux 27 27 0x100)" "$(copy 27 "$trace")"
	decodes "nor what was traced after the last snapshot" 4 "$(snapshot=1 tracer $ete)" \
		"$(mapping /loop)" "$(aux 27 27 0x102)" "$(copy 0 "$trace")" "$(aux 91 64 0x102)"
	trace=$(start)${E}9d00$E$(start)$E
	decodes "a TRBE that filled lost trace after its record" 'sink overrun, 8' "$(tracer $ete)" \
		"$(mapping /loop)" "$(aux 0 29 0x108)" "$(aux 29 28 0x100)" "$(copy 0 "$trace")"
	trace=$sync$E$info$E$(here 0)$E
	decodes "atoms in the first sync after a loss are part of it" 'buffer full, 4' "$(tracer $ete)" \
		"$(mapping /loop)" "$(aux 0 0 0x101)" "$(raw "$trace")"
	decodes "or of what a snapshot overwrote" 'overwritten, 4' "$(snapshot=1 tracer $ete)" \
		"$(mapping /loop)" "$(raw "$trace")"
	decodes "trace that is not in the file is one gap for each ring" 'truncated file, truncated file, 0' \
		"$(tracer)" "$(aux 0 64)" "$(aux 64 64)" "$(cpu=1 aux 0 64)"
	decodes "a cause of a gap is read from bits 16 to 19" 'no path, 0' "$(tracer)" "$(aux 0 0 0x30104)"

	section=$(mapping /loop)
	feature=134 decodes "simpleperf's running tasks are read, and its long records passed over" 4 \
		"$(tracer $ete)" "$(record 32769 1)" "$(repeated 65536 ff)" "$(raw "$(start)" $E)"
	truncate -s -8 forged.data
	gives "a file that is cut in its sections is not whole" 1 'truncated file: the file ends early' \
		cstrace check forged
	perf_data "$(record 70 0 "$(le 8 4 0 0)")"
	gives "an SPE recording is for perf" 2 'SPE.*perf report' cstrace check forged

	perf_data "$(tracer $ete)" "$(raw "$(base=0xffff800080000000 start)" $E)"
	mkdir -p kernel.data/kcore_dir
	cp forged.data kernel.data/data
	: >kernel.data/kcore_dir/kcore
	gives "an empty kcore is named" 1 'kcore is empty or damaged' cstrace check kernel
}

packed()
{
	local records stream first second

	records=$(mapping /loop)$(aux 0 27 0x100)
	stream=$(bytes "$records" | zstd | basenc --base16 -w 0)
	first=${stream:0:48} second=${stream:48}
	decodes "a record may lie across two compressed ones, of either kind" 4 "$(tracer $ete)" \
		"$(record 81 0 "$first")" "$(copy 0 "$(start)$E")" \
		"$(record 83 0 "$(le 8 $((${#second} / 2)))" "$second" 000000)"
	decodes "one that is never finished is a gap" 'truncated file, 0' "$(tracer $ete)" \
		"$(record 81 0 "$(bytes "${records:0:40}" | zstd | basenc --base16 -w 0)")"
	decodes "so is a damaged stream" 'truncated file, 0' "$(tracer $ete)" "$(record 81 0 "${stream:2}")"

	perf_data "$(tracer $ete)" "$(mapping /loop)" "$(raw "$(start)" $E)"
	gives "the format for files may come through a pipe" 0 ' 4 instructions' \
		"$program" check --symfs symfs - < <(cat forged.data)
	gives "which needs a temporary file" 2 'set TMPDIR' \
		env TMPDIR=nowhere "$program" check - < <(cat forged.data)
}

repeats()
{
	local twice lost timed

	twice=$(execs loop)
	decodes "an exec that perf wrote twice" 11 "$(tracer $ete)" "$(execs caller)" "$twice" "$(round)" \
		"$twice" "$(execs choice)" \
		"$(raw "$(start)" "$(svc 2)" $on "$(here 0)" $E "$(irq 2)" $on "$(here 0)" $N $E)"
	tap_is "is one exec" "$(ran loop choice)" '6/1 3/1'
	lost=$(record 2 0 "$(le 8 1 7)")
	decodes "a loss that perf wrote twice is one gap" 'records lost, 0' "$(tracer)" "$lost" "$(round)" "$lost"
	decodes "without times, equal records elsewhere are two" 'records lost, records lost, 0' \
		"$(tracer)" "$lost" "$(mapping /loop)" "$(round)" "$lost"
	timed=1
	lost=$(time=5 record 2 0 "$(le 8 1 7)")
	decodes "with times, they are one" 'records lost, 0' \
		"$(tracer)" "$lost" "$(mapping /loop)" "$(round)" "$(mapping /choice)" "$lost"
	decodes "unless they are in one round" 'records lost, records lost, 0' "$(tracer)" "$lost" "$lost"
}

# The code is replaced after the first record's trace has ended, but before that is written.
late_records()
{
	local first anon timed trace

	trace=$(copy 0 "$(start)$E$(start)$E")
	decodes "a record's place is the end of its trace" 'missing image, 4' "$(tracer $ete)" \
		"$(mapping /loop)" "$(mapping //anon)" "$(aux 0 27 0x100)" "$(aux 27 27 0x100)" "$trace"
	decodes "unless it is deferred" 8 "$(tracer $ete)" "$(mapping /loop)" "$(aux 0 0 0x800100)" \
		"$(mapping //anon)" "$(aux 0 27 0x800100)" "$(aux 27 27 0x100)" "$trace"
	timed=1
	first=$(tracer $ete)$(time=1 mapping /loop) anon=$(time=5 mapping //anon)
	decodes "or has a lag" 8 "$first" "$anon" "$(time=6 aux 0 27 0x2000100)" \
		"$(time=9 aux 27 27 0x100)" "$trace"
}

programs()
{
	local long trace

	long=$(repeated 20 "$(repeated 4000 $E) $sync $info $(here 0)")
	decodes "a long record after an exec" 320000 "$(tracer $ete)" "$(execs loop)" "$(raw "$(start)" "$long")"
	tap_is "has one mark for it" "$(execs_marked)" 1

	trace=$(start)$(svc 2) long=$(start)$E
	perf_data "$(tracer $ete)" "$(execs caller)" "$(execs loop)" "$(aux 0 $((${#trace} / 2)) 0x100)" \
		"$(aux $((${#trace} / 2)) 27 0x100)" "$(copy 0 "$trace$long")"
	tap_is "a record that ends within an exec does not hide it" "$(execs_marked)" 2
	trace=$(start)$(irq 0)
	perf_data "$(tracer $ete)" "$(execs loop)" "$(aux 0 $((${#trace} / 2)) 0x100)" \
		"$(aux $((${#trace} / 2)) 27 0x100)" "$(copy 0 "$trace$long")"
	tap_is "nor does one that ends at the first instruction repeat it" "$(execs_marked)" 1

	# The ring has wrapped, and is published again with trace from before an earlier record.
	trace=$sync$info$(here 2)$E$(svc 2)$on$(here 0)$E$(irq 3)
	decodes "a snapshot may begin in any of the programs at an address" 'overwritten, 10' \
		"$(snapshot=1 tracer $ete)" "$(execs loop)" "$(execs choice)" "$(execs caller)" "$(execs loop)" \
		"$(aux 64 64 0x102)" "$(aux $((4096 + ${#trace} / 2)) $((${#trace} / 2)) 0x102)" \
		"$(copy 4096 "$trace")"
	tap_is "each of which has its own counts" "$(ran choice caller loop)" '0/0 3/0 7/1'
}

# Each replacement is announced after the trace has begun, and made at the system call.
replaced()
{
	local before trace

	before=$(tracer $ete)$(mapping /mapper)$(aux 0 0 0x100)
	trace=$(raw "$(start)" $E "$(svc 3)" $on "$(here 3)" $E $E)
	decodes "a system call that maps code changes nothing by itself" 5 "$before" "$trace"
	decodes "code under anonymous memory is not decoded" 'ambiguous image, 3' \
		"$before" "$(mapping //anon)" "$trace"
	decodes "nor under a file that has no DT_INIT" 'ambiguous image, 3' "$before" "$(mapping /loop)" "$trace"
	decodes "nor once it was made writable" 'ambiguous image, 3' \
		"$before" "$(mapping /mapper 4096 7)" "$(mapping /mapper)" "$trace"
	decodes "nor at all, if another thread may have replaced it" 'ambiguous image, 0' "$before" \
		"$(record 10 2 "$(le 4 100 101)$(le 8 $base 4096 0 0 0 0)$(le 4 7 2)$(text //anon)")" "$trace"
	decodes "a direct branch does not lead into what was replaced" 'ambiguous image, 4' \
		"$before" "$(mapping //anon 4)" "$trace"
}

# Threads 100 and 101 take turns on CPU 0. Their programs lie apart.
without_context()
{
	local timed=1 configr=0x41 ring=0 other=0x500000 zero

	for zero in 30 b000000000; do
		perf_data "$(tracer $ete)" "$(mapping /loop)" "$(tid=101 base=$other mapping /choice)" \
			"$(time=1 record 12 0 "$(le 4 100 100)")" "$(time=2 tid=101 record 14 0)" \
			"$(time=3 record 14 0)" "$(time=4 raw "$sync$info$on$(here 0 $zero)" $E "$(irq 1)" \
				$on "$(base=$other here 0 $zero)" $E "$(base=$other irq 0)" $on "$(here 1 $zero)" $E)"
		tap_is "with the context $zero, perf's records name the threads" \
			"$(cstrace branches forged 2>&1 | cut -d ' ' -f 1,5 | xargs)" \
			'100 loop+0xc 101 choice+0x4 100 loop+0xc'
	done
}

# build_id NUMBER PATH: an entry of the section of build IDs.
build_id()
{
	local path

	path=$(text "$2")
	echo "$(le 4 0)$(le 2 2 $((36 + ${#path} / 2)))$(le 4 -1 "$1" 0 0 0 0 0)$path"
}

files()
{
	local section

	aarch64-linux-gnu-objcopy --only-keep-debug symfs/loop mini && xz mini &&
		aarch64-linux-gnu-objcopy -S --add-section .gnu_debugdata=mini.xz symfs/loop symfs/stripped
	perf_data "$(tracer $ete)" "$(mapping /stripped)" "$(raw "$(start)" $E)"
	tap_is "symbols come from .gnu_debugdata" "$(ran loop)" 4/1

	section=$(build_id 1 /loop)$(build_id 2 /loop)
	feature=2 perf_data "$(tracer $ete)" "$(mapping /loop)" "$(raw "$(start)" $E)"
	gives "of two programs with one path, neither is guessed" 1 'record with --buildid-mmap' \
		cstrace check forged
}

# judged NAME STATUS VERDICT WARNING RECORD...
judged()
{
	perf_data "$(tracer $ete)" "$(mapping /loop)" "${@:5}"
	gives "$1" "$2" $'verdict '"$3"$'\n' cstrace check forged
	tap_like "and a report says so" "$(cstrace profile forged 2>&1)" "warning: [^:]*$4"
}

verdicts()
{
	local turn section fork

	turn=$(raw "$(start)" $E)
	config1=0x40100 judged "strobed trace is sampled" 0 'sampled: strobed' strobed "$turn"
	judged "trace that skips code is filtered" 0 'partial: filtered' filtered \
		"$(raw "$(start)" $E $on "$(here 0)" $E)"
	perf_data "$(tracer $ete)" "$(mapping /loop)" "$(raw "$(start)" $E $on $on)"
	gives "but not if nothing comes after that" 0 $'\nwhole: ' cstrace check forged
	section=$(le 4 2 16)$(text --filter)$(le 4 8)$(text 'stop f')
	feature=11 judged "so it is if perf had a filter" 0 'partial: filtered' filtered "$turn"
	section=$(le 4 4 4)
	feature=7 judged "one CPU of four is partial" 0 'partial: only some CPUs' 'some CPUs' "$turn"
	snapshot=1 judged "a snapshot may be whole" 0 'whole: a snapshot' snapshot "$turn"
	snapshot=1 judged "but not if the program ran on" 0 'partial: a snapshot, without its end' \
		'after the last snapshot' "$turn" "$(aux 91 64 0x102)"
	judged "no trace is not whole" 1 'partial: empty' empty
	fork=$(record 7 0 "$(le 4 100 100 101 100 0 0)")
	judged "a thread's recording lacks what it forks" 1 'partial: 1 untraced thread' \
		'lacks 1 forked thread' "$fork" "$turn"
	judged "a misfit casts doubt back to the last exception" 1 \
		'doubtful: 1 gap, 8 instructions in doubt' '8 instructions may be wrong' \
		"$(raw "$(start)" $E "$(irq 0)" $on "$(here 0)" $E $E $N)"
}

# jit_entry TYPE BODY...
jit_entry()
{
	le 4 "$1" $((16 + $(bytes "${@:2}" | wc -c))) 0 0
	echo "${*:2}"
}

# jit_load NAME ADDRESS INDEX
jit_load()
{
	jit_entry 0 "$(le 8 0 "$2" "$2" "$(wc -c <"$1.bin")" "$3")$(printf '%s\0' "$1" | cat - "$1.bin" |
		basenc --base16 -w 0)"
}

# jits NAME VERDICT ENTRY...
jits()
{
	bytes "$(le 4 0x4a695444 1 40 183 0 100 0 0 0 0)" "${@:3}" >symfs/jit-100.dump
	tap_is "$1" "$(verdict forged)" "$2"
}

jitdumps()
{
	perf_data "$(tracer $ete)" "$(mapping //anon 4096 7)" "$(base=0x500000 mapping /jit-100.dump)" \
		"$(raw "$(start)" $E $E)"
	gives "a jitdump that is missing is named" 1 'jit-100.dump: not found' cstrace check forged
	jits "code is followed to where it was moved" 8 "$(jit_load loop 0x600000 7)" \
		"$(jit_entry 1 "$(le 8 0 $base 0x600000 $base 16 7)")"
	jits "an address that was used again is a gap" 'ambiguous image, 0' \
		"$(jit_load loop $base 1)" "$(jit_load choice $base 2)"
	jits "so is a function whose entry is unfinished" 'missing image, 0' \
		"$(jit_load loop $base 1 | tr -d '\n' | head -c -8)"
	echo text >symfs/jit-100.dump
	gives "a file of another kind is not used" 1 'not an arm64 jitdump' cstrace check forged
}

set_up records
one_function loop 'nop; nop; nop; b loop'
one_function choice 'nop; cbz x0, choice; b choice'
one_function caller 'mov x8, 221; svc 0; b caller'
one_function mapper 'b 1f; 1: mov x8, 222; svc 0; b mapper'
other_writers
packed
repeats
late_records
programs
replaced
without_context
files
verdicts
jitdumps
tap_done

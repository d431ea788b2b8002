#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What real tracers send and the model does not, in trace made by hand. Each right
# value follows from the few instructions of its program.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
# shellcheck source=tools/tests/cstrace/forge.sh
. "$tests/forge.sh"
restart_inside "$@"

# decodes NAME VERDICT PROGRAM TRACE...
decodes()
{
	folder "${@:3}"
	tap_is "$1" "$(verdict folder)" "$2"
}

syncs()
{
	local name sequence turns

	# Long enough to be cut for the cores at such a sync.
	turns=$(repeated 4000 $E)
	while IFS=: read -r name sequence; do
		decodes "an atom $name" 336080 loop "$(start)" "$(repeated 20 "$turns $sequence")" "$turns"
	done <<-END
		before a sync: $E $sync $info $(here 0)
		before Trace Info: $sync $E $info $(here 0)
		after Trace Info: $sync $info $E $(here 0)
		between a sync's address and its context: $sync $info $(to 0) $E 8130
	END
	decodes "atoms before the first address are a gap" 'no sync, 4' loop $sync $E $info $E "$(here 0)" $E
	decodes "after an overflow, decoding goes on at the next sync" 'overflow, 12' \
		loop "$(start)" $E 0005 $E "$(start)" $E $E
	decodes "a bad packet does not hide the sync that it runs into" 'decode error, 8' \
		loop "$(start)" $E 0000 "$(start)" $E
	decodes "trace that ends inside a packet is a gap" 'decode error, 4' loop "$(start)" $E 9d00
	decodes "an address that the code does not lead to is a gap" 'decode error, 7' \
		loop "$(start)" $E "$(to 1)" $E
	decodes "after Trace On it is none" 7 loop "$(start)" $E $on "$(here 1)" $E
}

returns()
{
	local configr=0x1001 turns

	decodes "a sync after a predicted return keeps it" 84 \
		calls "$(start)" "$(repeated 32 $E)" $sync $info $E "$(here 0)" "$(repeated 30 $E)"
	turns=$(repeated 3998 $E)
	decodes "so it does where the stream could be cut" 106644 \
		calls "$(start)" "$(repeated 20 "$turns $sync $info $E $(here 0)")" $E $E $E
	decodes "an interrupt may come at the target of an ERET" 5 \
		calls "$(start_at 4)" $E 07 065c "$(to 0)" $on "$(here 0)" $E $E $E
	decodes "a return with no call is a gap" 'decode error, 1' calls "$(start_at 3)" $E $E
}

speculation()
{
	local idr8=8

	decodes "only what is committed counts" 4 choice "$(start)" $E $E $E 2d02
	decodes "a cancel takes atoms back, and the address after them" 5 \
		choice "$(start)" $E $N $E "$(to 7)" 2e02 $N 2d02 $E 2d01
	decodes "a mispredict turns the newest atom" 3 choice "$(start)" $E 30 $E 2d02
	decodes "one packet adds an atom, cancels it and turns the one before" 3 \
		choice "$(start)" $E 35 $E 2d02
	decodes "what exceeds the depth commits itself" 4 choice "$(start)" "$(repeated 10 $E)"
	idr0=0x08000ea1 decodes "cycle counts commit" 12 choice "$(start)" "$(repeated 7 $E)" 14 0c20 0e0105
	decodes "the first commits are for what came before the sync" 2 \
		choice $sync 010403 "$(here 0)" $E $E 2d04
	decodes "a commit of too much is a gap" 'decode error, 0' choice "$(start)" $E 2d02
	decodes "a Discard of unresolved atoms is a gap" 'partial, 2' choice "$(start)" $E $E 2d01 0003
	idr8=0 decodes "any other is none" 2 choice "$(start)" $E 0003
}

ete()
{
	local type=ETE

	decodes "a source address passes the branches before it" 5 choice "$(start)" "b8$(long 2)" $E
	decodes "one that is no branch is a gap" 'decode error, 0' choice "$(start)" "b8$(long 0)"
	decodes "a transaction that fails goes on at its next address" 5 \
		newer "$(start_at 6)" $E 0a $E 063170 $on "$(here 7)" $E
	idr2=0x80000488 decodes "the newer branches and returns end their blocks" 6 \
		newer "$(start)" $N $N $E "$(to 3)" $E "$(to 4)" $E $E
	idr0=0x2801cea1 decodes "a Q element is a gap, up to its address" 'unsupported, 8' \
		loop "$(start)" $E a50009 $E
	decodes "AArch32 code is a gap" 'unsupported, 4' loop "$(start)" 8120 $E "$(here 0)" $E
	configr=0x101 decodes "so is conditional trace" 'unsupported, 0' loop "$(start)" $E
	decodes "Exception Return is not ETE's" 'decode error, 4' loop "$(start)" $E 07 $E

	# The call happens at its timestamp only if that is moved to the marker.
	folder calls "$(start)" 0200 $E 88 $E "$(to 2)" $E 0250 0264
	tap_like "a timestamp is counted once, with or without a marker" "$(cstrace check folder)" \
		' instructions=4 timestamps=3 '
}

# The clock stands at 100 through an interrupt, and has moved only after a system call.
stall()
{
	one_function sleeper 'nop; nop; nop; cbnz x0, _start; svc #0; nop; b _start'
	configr=0x801 folder sleeper "$(start)" 0264 "$(repeated 300 $E)" "$(irq 0)" 0264 $on "$(here 0)" \
		$N "$(svc 5)" 0264 02e4853d $on "$(here 5)" $E 02e5853d
	tap_is "a sleep is not shared with an interrupt before it" \
		"$(cstrace profile folder --by time | awk '$1 + 0 > 1 { sub(/[^[]*/, ""); print $2, $3 }')" \
		'system call]'
}

ports()
{
	local word=ffffff7f plain sent

	plain=$(frames 16 "$(start)" "$(repeated 500 $E)")
	sent=$word${plain:0:12}ff7f${plain:12:52}$word$word${plain:64}
	format=coresight folder loop "$sent"
	tap_is "a trace port sends syncs between frames, and half syncs within" "$(verdict folder)" 2000
	format=dstream_coresight folder loop "${sent:0:1008}000000007e00fe0f${sent:1008}"
	tap_is "a probe adds a footer to each block" "$(verdict folder)" 2000
	format=coresight folder loop "ab${plain:0:20}$sent"
	tap_is "a capture may start inside a frame" "$(verdict folder)" 'no sync, 2000'
}

folders()
{
	local file

	format=coresight folder loop "$(frames 16 "$(start)" $E $E)$(frames 17 "$(start)")"
	tap_is "frames of a source that is not described are a gap" "$(verdict folder)" \
		'unknown trace ID, 8'
	ports
	folder loop "$(start)" $E
	sed -i 's/^buffers=.*/&, buffer1,\n[buffer1]\nname=ETB_1\nfile=trace.bin\nformat=source_data/
		s/^ETM_0=.*/&\nETM_0=ETB_1\nunsaved=ETB_1/' folder.data/trace.ini
	tap_is "each buffer has its own line" \
		"$(cstrace check folder | awk '$1 == "trace" { print $3, $5 }' | xargs)" \
		'sink=ETB_0 instructions=4 sink=ETB_1 instructions=4'

	folder loop "$(start)" $E
	sed -i 's/^buffers=.*/&,buffer1\n[buffer1]\nname=TPIU\nfile=trace.bin\nformat=source_data/
		s/^ETM_0=.*/ETM_0(stream:0)=unsaved, ETB_0, TPIU\nETM_0(stream:1)=ETB_0/' folder.data/trace.ini
	tap_is "trace that went to two buffers is counted once" "$(verdict folder)" 4

	folder loop "$(start)" $E $E
	split -b 20 -d folder.data/trace.bin folder.data/part
	echo 'location=address:0x22040000' | sed -i '1r /dev/stdin' folder.data/source.ini
	sed -i 's/trace.bin/part00, part01/; /source_buffers/,+1d; s/=ETM_0/=@address:0x22040000/' \
		folder.data/trace.ini
	tap_is "a lone buffer needs no list of sources, may be in parts, and a source may go by its location" \
		"$(verdict folder)" 8

	folder loop "$(start)" $E $E
	head -c 8 loop.bin >folder.data/code.bin
	printf '%s\n' '[dump2]' file=../loop.bin address=$((base + 8)) offset=8 length=0x8 >>folder.data/core.ini
	tap_is "code runs on from one dump into the next" "$(verdict folder)" 8
	for file in folder.data/*.ini; do
		sed -i '1s/^/\xef\xbb\xbf; saved on Windows\r\n/; s/^\([a-z]*\)=\(.*\)/ \U\1\E = "\2" ; note/; s/$/\r/' \
			"$file"
	done
	tap_is "the .ini files may have a BOM, CRLF, capitals, quotes and comments" "$(verdict folder)" 8
	rm folder.data/code.bin
	tap_is "a dump that is missing is a gap" "$(verdict folder)" 'missing image, 0'
	folder loop "$(start)" $E
	sed -i s/=cpu_0/=other/ folder.data/core.ini
	gives "so is a core that is misnamed" 1 'core_trace_sources. names no core' cstrace check folder
	folder loop "$(start)" $N "$(start)" $E
	gives "a dump that is not the code that ran is named as such" 1 'does not fit the code' \
		cstrace check folder

	while IFS='|' read -r file edit error; do
		folder loop "$(start)" $E
		sed -i "$edit" "folder.data/$file.ini"
		gives "a folder is refused: $error" 2 "$error" cstrace check folder
	done <<-'END'
		core|s/=0x4/=4x/|core.ini:6: address is not a 64-bit number
		core|s/^file=/file /|core.ini:5: expected .section. or key=value
		source|/TRCIDR0/d|source.ini: .regs. has no "TRCIDR0"
		source|s/ETM4/PTM1.1/|no buffer has an ETMv4 or an ETE
		source|s/^/\x00/|source.ini: holds zero bytes
		trace|s/source_data/dstream/|the format "dstream" is neither
		trace|s/^name=ETB_0/name=other/|names no saved buffer for "ETM_0"
		trace|s/trace.bin/gone.bin/|gone.bin: No such file
		snapshot|s/core.ini/gone.ini/|gone.ini: No such file
	END
}

set_up packets
assemble loop 'nop; nop; nop; b _start'
assemble calls 'nop; bl 1f; b _start; 1: ret; eret'
assemble choice 'nop; cbz x0, _start; b _start'
# BC.cond, CBGT, RETAASPPC, RETAASPPCR, WFIT and B. Then TSTART, and a loop.
assemble newer 'bc.eq _start; .inst 0x74000000, 0x5500001f, 0xd65f0be1; wfit x0; b _start
	.inst 0xd5233060; 1: nop; b 1b'
syncs
returns
speculation
ete
stall
folders
tap_done

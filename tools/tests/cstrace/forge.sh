# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # the callers use, and lib.sh sets, the variables
# Making trace, snapshot folders and perf.data files by hand. Bytes are passed as hex digits.

base=0x400000
sync=000000000000000000000080 info=010100 on=04 E=f7 N=f6

# le SIZE NUMBER...: each in SIZE bytes, low first.
le()
{
	local number i

	for number in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf %02x $((number >> 8 * i & 255))
		done
	done
}

bytes()
{
	tr -d ' \t\n' <<<"$*" | tr a-f A-F | basenc --base16 -d
}

repeated()
{
	yes "${*:2}" | head -n "$1" | tr -d ' \n'
}

# text STRING: with at least one zero, in whole words.
text()
{
	printf %s "$1" | basenc --base16 -w 0
	repeated $((8 - ${#1} % 8)) 00
}

# The payload of a long address, and then packets, for the instruction of that number.
long()
{
	local address=$((base + 4 * $1))

	le 1 $((address >> 2 & 127)) $((address >> 9 & 127))
	le 6 $((address >> 16))
}

to() { echo "9d$(long "$1")"; }
here() { echo "85$(long "$1")${2:-30}"; }
start_at() { echo "$sync$info$on$(here "$1")"; }
start() { start_at 0; }
irq() { echo "061d$(to "$1")"; }
svc() { echo "0605$(to "$1")"; }

# assemble NAME SOURCE: the program NAME in symfs, with its code at $base and at offset 4096.
assemble()
{
	aarch64-linux-gnu-as -march=armv8.8-a -o "$1.o" <<<".globl _start; _start: $2" &&
		aarch64-linux-gnu-ld --build-id=none -Ttext=$base -z max-page-size=4096 -z separate-code \
			-o "symfs/$1" "$1.o" &&
		aarch64-linux-gnu-objcopy -O binary -j .text "symfs/$1" "$1.bin"
}

# one_function NAME SOURCE: a program that is one function.
one_function()
{
	assemble "$1" ".globl $1; .type $1, %function; $1: $2; .size $1, . - $1"
}

# folder PROGRAM TRACE...: the snapshot folder.data, by default of a plain ETMv4.
folder()
{
	mkdir -p folder.data
	cp "$1.bin" folder.data/code.bin
	bytes "${@:2}" >folder.data/trace.bin
	printf '%s\n' '[snapshot]' version=1.0 '[device_list]' device0=core.ini device1=source.ini \
		'[trace]' metadata=trace.ini >folder.data/snapshot.ini
	printf '%s\n' '[trace_buffers]' buffers=buffer0 '[buffer0]' name=ETB_0 file=trace.bin \
		"format=${format:-source_data}" '[source_buffers]' ETM_0=ETB_0 \
		'[core_trace_sources]' cpu_0=ETM_0 >folder.data/trace.ini
	printf '%s\n' '[device]' name=cpu_0 class=core '[dump1]' file=code.bin address=$base \
		>folder.data/core.ini
	printf '%s\n' '[device]' name=ETM_0 class=trace_source "type=${type:-ETM4}" '[regs]' \
		"TRCCONFIGR(0x004)=${configr:-1}" 'TRCTRACEIDR(id:0x10)=0x10' "TRCIDR0=${idr0:-0x28000EA1}" \
		TRCIDR1=0x4100F433 "TRCIDR2=${idr2:-0x488}" "TRCIDR8=${idr8:-0}" >folder.data/source.ini
}

# frames ID TRACE...: 14 bytes to a frame, filled up with Ignore packets.
frames()
{
	tr -d ' ' <<<"${*:2}" | fold -w 28 | gawk -v id="$1" '{
		$0 = substr($0 "7070707070707070707070707070", 1, 28)
		printf "%02x", 2 * id + 1
		for (flags = i = 0; i < 14; i++) {
			byte = strtonum("0x" substr($0, 2 * i + 1, 2))
			flags += i % 2 * (byte % 2) * 2 ^ ((i + 1) / 2)
			printf "%02x", byte - i % 2 * (byte % 2)
		}
		printf "%02x", flags
	}'
}

# record TYPE MISC BODY...: the kernel's records end with $tid, perhaps $time, and $cpu.
record()
{
	local body

	body=$(tr -d ' ' <<<"${*:3}")
	if (($1 < 64)); then
		body+=$(le 4 "${tid:-100}" "${tid:-100}")${timed:+$(le 8 "${time:-0}")}$(le 8 "${cpu:-0}")
	fi
	echo "$(le 4 "$1")$(le 2 "$2" $((8 + ${#body} / 2)))$body"
}

# An ETMv4 on CPU 0 with the trace ID 0x10 or, given its DEVARCH, one with the magic of ETE.
tracer()
{
	local registers=("${configr:-1}" 0x10 0x28000ea1 0x4100f433 0x488 0 0xcc "$@")

	record 70 0 "$(le 8 3 2 $((8 << 32 | 1)) "${snapshot:-0}" $(($# ? 0x5050505050505050 : 0x4040404040404040)) 0 \
		${#registers[@]} "${registers[@]}")"
}

# mapping PATH [SIZE [PROTECTION]]: at $base.
mapping()
{
	record 10 2 "$(le 4 "${tid:-100}" "${tid:-100}")$(le 8 $base "${2:-4096}" 4096 0 0 0)" \
		"$(le 4 "${3:-5}" 2)$(text "$1")"
}

execs() { record 3 0x2000 "$(le 4 100 100)$(text "$1")"; mapping "/$1"; }
aux() { record 11 0 "$(le 8 "$1" "$2" "${3:-0}")"; }
round() { record 68 0; }

# copy POSITION BYTES: what perf took from thread 100's ring, or from that of the CPU $ring.
copy()
{
	record 71 0 "$(le 8 $((${#2} / 2)) "$1" 0)$(le 4 0 100 "${ring:--1}" 0)"
	echo "$2"
}

# raw TRACE...: all that a TRBE gave.
raw()
{
	local trace

	trace=$(tr -d ' ' <<<"$*")
	aux 0 $((${#trace} / 2)) 0x100
	copy 0 "$trace"
}

# perf_data RECORD...: the file forged.data. It has one section, $section, if $feature is set.
perf_data()
{
	local size bitmap=(0 0 0 0) table=''

	size=$(bytes "$@" | wc -c)
	if [[ ${feature-} ]]; then
		bitmap[feature / 64]=$((1 << feature % 64))
		table=$(le 8 $((248 + size + 16)) "$(bytes "$section" | wc -c)")$section
	fi
	bytes "$(printf PERFILE2 | basenc --base16)$(le 8 104 144 104 144 248 "$size" 0 0 "${bitmap[@]}")" \
		"$(le 4 8 128)$(le 8 0 1 $((${timed:+4 | }0x83)) 0 $((1 << 18 | 2)) 0 "${config1:-0}")" \
		"$(repeated 80 00)" \
		"$@" "$table" >forged.data
}

# piped_data RECORD...: the file forged.data, in the format of "perf record -o -".
piped_data()
{
	bytes "$(printf PERFILE2 | basenc --base16)$(le 8 16)" \
		"$(record 64 0 "$(le 4 8 128)$(le 8 0 1 $((${timed:+4 | }0x83)) 0 $((1 << 18 | 2)))" \
			"$(repeated 80 00)$(le 8 7)")" "$@" >forged.data
}

# verdict NAME: the causes of its gaps, and then the number of instructions.
verdict()
{
	cstrace check "$@" 2>&1 | awk -F ': ' '
		/^gap/ { printf "%s, ", $2 }
		/^cstrace/ { print }
		/^(whole|sampled|partial|incomplete)/ { print words[split($0, words, " ") - 1] }'
}

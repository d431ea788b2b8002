# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Questions about a recording. Each takes its file first and prints the answer.
# They need no trace hardware: SYMFS says where another machine's programs are.

# shellcheck source=tools/tests/selftests/lib/samples.sh
. "${BASH_SOURCE[0]%/*}/samples.sh"

# expect NAME OPERATOR VALUE QUESTION FILE [ARG...]
# OPERATOR is =, =~ or one of test's for numbers.
expect()
{
	local answer

	answer=$("${@:4}")
	if [[ -e $5.failed ]]; then
		tap_fail "$1" "$(<"$5.failed")"
		return
	fi
	case $2 in
	=) tap_is "$1" "$answer" "$3" ;;
	=~) tap_like "$1" "$answer" "$3" ;;
	*) tap_cmp "$1" "$answer" "$2" "$3" ;;
	esac
}

# once FILE KEY COMMAND...: COMMAND's output, which is kept beside FILE.
once()
{
	local kept=$1.$2

	[[ -e $kept ]] || "${@:3}" >"$kept"
	cat "$kept"
}

# decoding FILE COMMAND...: a pipeline would drop COMMAND's status, so a failure
# is noted beside FILE, where it fails whatever is expected of FILE.
decoding()
{
	"${@:2}" 2>"$1.errors" || { echo "status $? from: ${*:2}" && cat "$1.errors"; } >>"$1.failed"
}

perf_script()
{
	decoding "$1" "${PERF:-perf}" script -f -i "$1" ${SYMFS:+--symfs "$SYMFS"} "${@:2}"
}

run_cstrace()
{
	cstrace "$2" ${SYMFS:+--symfs "$SYMFS"} "${@:3}" "$1"
}

tally_branches()
{
	perf_script "$1" --itrace=b -F tid,cpu,ip,sym,symoff |
		awk '{ n[$1 " " substr($2, 2) + 0 " " ($3 ~ /^ffff/ && length($3) == 16) " " $4]++ }
		     END { for (key in n) print key, n[key] }'
}

# Lines of: thread, CPU, 1 for the kernel, source of the branch, count.
branches()
{
	once "$1" branches tally_branches "$1"
}

# branches_from FILE SYMBOL+OFFSET...: how many branches perf finds from each.
branches_from()
{
	branches "$1" | awk -v list="${*:2}" '{ n[$4] += $5 }
		END {
			count = split(list, names)
			for (i = 1; i <= count; i++)
				printf "%s%d", (i > 1 ? " " : ""), n[names[i]]
		}'
}

# turns FILE LOOP...: how many turns of each of the workload's loops perf finds.
turns()
{
	local loops=("${@:2}")

	branches_from "$1" "${loops[@]/%/+0x8}"
}

# turns_by FILE thread|cpu LOOP: KEY:TURNS for each thread or CPU, in order.
turns_by()
{
	branches "$1" | awk -v key="$2" -v from="$3+0x8" '
		$4 == from { n[key == "cpu" ? $2 : $1] += $5 }
		END { for (k in n) print k ":" n[k] }' | sort -n | paste -sd' '
}

# branches_in FILE user|kernel
branches_in()
{
	branches "$1" | awk -v space="$2" '
		$3 == (space == "kernel") && $4 != "[unknown]" { n += $5 } END { print n + 0 }'
}

# The functions from which perf finds branches.
functions()
{
	branches "$1" | awk '$4 != "[unknown]" { sub(/\+.*/, "", $4); print $4 }' | sort -u |
		paste -sd' '
}

# perf's dump of the records and the packets.
dump()
{
	once "$1" dump perf_script "$1" -D
}

# packets FILE REGEX: how many packets match.
packets()
{
	dump "$1" | grep -acE "Idx:.*($2)"
}

# records_of FILE TYPE: how many records it has of that type.
records_of()
{
	dump "$1" | grep -ac "PERF_RECORD_$2\b"
}

# packet_values FILE REGEX: the different matches among the packets.
packet_values()
{
	dump "$1" | grep -a Idx: | grep -aoE "$2" | sort -u | paste -sd' '
}

# CPU:PAYLOAD for each HW_ID record, in the file's order.
hw_ids()
{
	dump "$1" | awk '/PERF_RECORD_AUX_OUTPUT_HW_ID.*hw_id/ { print $1 ":" $NF }' | paste -sd' '
}

profile()
{
	once "$1" profile decoding "$1" run_cstrace "$1" profile --csv
}

# profiled FILE instructions|calls FUNCTION...: cstrace's count for each.
profiled()
{
	local name

	for name in "${@:3}"; do
		profile "$1" | awk -F, -v name="$name" -v what="$2" '
			$1 == name { n += what == "calls" ? $NF : $(NF - 1) }
			END { printf "%.0f\n", n }'
	done | paste -sd' '
}

check_with_status()
{
	local status=0

	run_cstrace "$1" check 2>&1 || status=$?
	echo "status $status"
}

# What cstrace check prints, and then "status N".
verdict()
{
	once "$1" verdict check_with_status "$1"
}

# The different causes of its gaps.
gap_causes()
{
	verdict "$1" | awk -F ': ' '/^gap / { print $2 }' | sort -u | paste -sd,
}

# The bytes of packets that cstrace could use, without frames or padding.
trace_bytes()
{
	verdict "$1" | sed -nE 's/^(whole|sampled|partial|incomplete):.* ([0-9]+) bytes.*/\2/p'
}

# The CPU of each HW_ID record, sorted.
announcers()
{
	hw_ids "$1" | grep -oE '[0-9]+:' | tr -d : | sort -n | paste -sd' '
}

# How many trace IDs the HW_ID records name.
distinct_ids()
{
	hw_ids "$1" | grep -oE '..( |$)' | cut -c1,2 | sort -u | wc -l
}

# Prints "rising" if the numbers on standard input advance and never go back.
order()
{
	local value first='' last=0

	while read -r value; do
		if ((value < last)); then
			echo "$value follows $last"
			return
		fi
		first=${first:-$value} last=$value
	done
	((last > ${first:-0})) && echo rising
}

timestamp_order()
{
	dump "$1" | grep -aoP 'I_TIMESTAMP.*Updated val = \K0x[0-9a-f]+' | order
}

# entries FILE FUNCTION: how often perf sees its first instruction run.
entries()
{
	perf_script "$1" --itrace=i1i -F ip,sym,symoff | grep -c " $2+0x0\$"
}

# Every trace ID in the file's frames, announced or not, within a record or not.
ids_present()
{
	local at header size

	dump "$1" | sed -nE 's/.*(0x\w+) \[(0x\w+)\]: PERF_RECORD_AUXTRACE size: (\w+).*/\1 \2 \3/p' |
		while read -r at header size; do
			tail -c +$((at + header + 1)) "$1" | head -c $((size)) | frame-census
		done | cut -d' ' -f1 | sort -u | paste -sd' '
}

# turns_by, for threads, as cstrace sees it.
cstrace_turns_by_thread()
{
	decoding "$1" run_cstrace "$1" branches | awk -v from="$2+0x8" '$5 == from { n[$1]++ }
		END { for (k in n) print k ":" n[k] }' | sort -n | paste -sd' '
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Questions about an SPE recording of helpers/profiled.c, in the manner of decode.sh.

perf_report()
{
	decoding "$1" "${PERF:-perf}" "${@:2}" -f -i "$1" ${SYMFS:+--symfs "$SYMFS"} --stdio -n
}

# samples_in FILE FUNCTION: how many samples perf report gives it.
samples_in()
{
	once "$1" report perf_report "$1" report --itrace=i1i --sort sym |
		awk -v name="$2" '$4 == name { n += $2 } END { print n + 0 }'
}

# samples_off FILE FUNCTION EXPECTED: by how many samples it differs from EXPECTED.
samples_off()
{
	local off=$(($(samples_in "$1" "$2") - $3))

	echo "${off#-}"
}

# Which data perf mem report finds that each of the two loops touches. perf 7 also
# lists each sample as an instruction, with no address.
data_touched()
{
	perf_report "$1" mem report --sort sym,symbol_daddr |
		awk '/^# Samples:/ { memory = $NF ~ /memory/ }
		     memory && $4 ~ /^(read_table|write_journal)$/ {
			sub(/\+.*/, "", $6)
			print $4 ":" $6
		     }' | sort -u | paste -sd' '
}

# The raw packets, with each record on a line.
spe_records()
{
	once "$1" dump perf_script "$1" -D | awk '
		/^\.  [0-9a-f]+: / && length($2) == 9 {
			sub(/^\.  +[0-9a-f]+: +([0-9a-f][0-9a-f] )+ */, "")
			if ($1 != "PAD")
				record = record " " $0
			if ($1 == "END" || $1 == "TS") {
				print record
				record = ""
			}
		}'
}

# records_like FILE REGEX, and records_unlike: how many records match, and do not.
records_like()
{
	spe_records "$1" | grep -cE "$2"
}

records_unlike()
{
	spe_records "$1" | grep -cvE "$2"
}

# How far the branch with the most samples goes.
hottest_jump()
{
	spe_records "$1" | sed -nE 's/^ PC (\w+) .* TGT (\w+) .*/\2 - \1/p' | sort | uniq -c |
		sort -rn | { read -r _ difference && echo $((difference)); }
}

# sampled_as FILE FUNCTION: the commands and CPUs that its samples are given to.
sampled_as()
{
	perf_script "$1" --itrace=i1i -F comm,cpu,ip,sym |
		awk -v name="$2" '$4 == name { print $1 ":" substr($2, 2) + 0 }' | sort -u | paste -sd' '
}

# The loops, in the order in which perf finds their samples.
loop_order()
{
	perf_script "$1" --itrace=i1i -F ip,sym |
		awk '$2 ~ /^(read_table|write_journal)$/ && $2 != last { print last = $2 }' | paste -sd' '
}

# The least total latency of any record.
least_latency()
{
	spe_records "$1" | sed -nE 's/.* LAT ([0-9]+) TOT.*/\1/p' | sort -n | head -1
}

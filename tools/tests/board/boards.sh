#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# boards.sh [PATTERN]
# Every device tree with an ETMv4 in the latest kernel package traces exactly on
# all its CPUs, or says why not. Trees with the same graph share a boot. The
# rows of the table in Documentation/boards.rst go to build/boards.csv.
#
# soak:
set -u
# shellcheck source=tools/tests/board/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"

turns=1000
table=$build/boards.csv
declare -A vendors=()

# The package leaves this vendor out, so its trees come from the kernel's source.
compile_extra_trees()
{
	local linux tree

	linux=$(part source-lts)/linux
	mkdir sprd
	for tree in sprd/{sc9836-openphone,sp9860g-1h10}; do
		cpp -nostdinc -undef -x assembler-with-cpp -I "$linux/include" \
			"$linux/arch/arm64/boot/dts/$tree.dts" | dtc -q -o "$tree.dtb" || exit
	done
}

trees()
{
	(cd "$dtbs" && grep -rl --include='*.dtb' arm,coresight-etm4x -- *)
	printf '%s\n' sprd/*.dtb
}

# Prints "COUNT TREE" for each graph. The tree with the shortest name stands for it.
graphs()
{
	local tree

	trees | while read -r tree; do
		echo "$({ mkboard plan "$tree" && mkboard graph "$tree"; } | digest) ${#tree} $tree"
	done | sort -k1,1 -k2,2n -k3 | uniq -c -w "$(digest </dev/null | wc -L)" |
		awk '{ print $1, $4 }' | sort -k2
}

# Sets result. Fails unless each CPU was traced exactly or has a stated cause.
judge()
{
	local cpus=$1 counted untraced

	if [[ ! -s perf.data ]]; then
		result="refused: $(sed -n 's/^problem: //p' doctor | head -n 1)"
		[[ $result =~ "no CoreSight devices"|"has no tracer"|"reaches no sink" ]]
		return
	fi
	counted=$(branches perf.data spin+0x8)
	untraced=$(grep -o 'ran untraced on CPU [0-9]*' log | sort -u | wc -l)
	result="exact, to $(xargs <sinks)"
	((untraced == 0)) || result+="; $(head -n 1 log)"
	((counted == (cpus - untraced) * turns)) && return
	result="$counted of $((cpus * turns)) branches"
	return 1
}

compile_extra_trees
: >"$table"
while read -r count tree; do
	rm -f perf.data doctor log sinks
	cpus=$(mkboard plan "$tree" | sed -n 's/^cpus=//p')
	result="the guest failed"
	if guest --board "$tree" -- ./visit.sh $turns </dev/null &>output && judge "$cpus"; then
		tap_pass "$tree and $((count - 1)) like it: $result"
		[[ $result != exact* ]] || vendors[${tree%%/*}]=1
	else
		tap_fail "$tree and $((count - 1)) like it" "$result"$'\n'"$(cat output doctor log)"
	fi
	echo "${tree%.dtb}, $count, $cpus, \"$result\"" >>"$table"
	tap_check "$tree is as the manual says" \
		grep -qx "   ${tree%.dtb}, [0-9]*, $cpus, \"$result\"" "$top/Documentation/boards.rst"
done < <(graphs | grep -E "${1-}")

(($#)) || tap_cmp "boards of several vendors trace: ${!vendors[*]}" ${#vendors[@]} -ge 5
tap_done

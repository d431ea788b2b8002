#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The decoder on seeded random input: against the path that made it, against
# OpenCSD, and under ASan and UBSan. FIRST_SEED picks other input.
#
# test:
# soak: PATHS=2000 STREAMS=2000000 RUNS=3000000
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
# shellcheck source=tools/tests/cstrace/forge.sh
. "$tests/forge.sh"
restart_inside "$@"

first=${FIRST_SEED:-1} paths=${PATHS:-40} streams=${STREAMS:-20000} runs=${RUNS:-10000}
stored=("$tests"/../release/874ea89/*.data "$tests/mainline.data")

# wander SEED STEPS: make path.data, and print its number of instructions.
wander()
{
	(mkdir -p path.data && cd path.data && "${program%/*}/wander" "$@")
}

# Prints what is wrong. Each path is long enough to be cut for the cores.
check_paths()
{
	local seed instructions

	for ((seed = first; seed < first + paths; seed++)); do
		instructions=$(wander $seed 40000)
		[[ $(verdict path) == "$instructions" ]] || echo "seed $seed: $(verdict path), not $instructions"
		cstrace branches path | cut -d ' ' -f 4,7 | cmp -s - path.data/branches ||
			echo "seed $seed: the branches differ"
		((seed % 2)) || "${program%/*}/oracle" symfs path.data >/dev/null || echo "seed $seed: OpenCSD differs"
	done 2>&1
}

make_corpus()
{
	local seed file

	mkdir corpus
	for seed in {1..16}; do
		wander "$seed" 150 >/dev/null
		for file in path.data/{{snapshot,trace,core,source}.ini,{code,trace}.bin}; do
			cat "$file"
			printf '\n--\n'
		done >"corpus/$seed"
	done
	bytes "$(le 4 0x4a695444 1 40 183 0 100 0 0 0 0)" \
		"$(le 4 0 62 0 0)$(le 8 0 $base $base 4 1)6600c0035fd6" \
		"$(le 4 1 64 0 0)$(le 8 0 0 $base 0x600000 4 1)" | tee jitdump >corpus/jitdump
}

# The stored recordings, and the shapes that they lack: a pipe, with packed records and a jitdump.
make_recordings()
{
	local trace

	rm -r corpus
	mkdir corpus
	cp "${stored[@]}" corpus
	cp jitdump symfs/jit-100.dump
	trace=$(start)$E$(to 0)$E$(to 0)$(irq 0)
	bytes "$(printf PERFILE2 | basenc --base16)$(le 8 16)" \
		"$(record 64 0 "$(le 4 8 128)$(le 8 0 1 0x83 0 $((1 << 18)))$(repeated 80 00)$(le 8 7)")" \
		"$(tracer 0x47705a13)" "$(record 81 0 "$(bytes "$(mapping //anon)" \
			"$(base=0x500000 mapping /jit-100.dump)" "$(aux 0 $((${#trace} / 2)) 0x100)" |
			zstd | basenc --base16 -w 0)")" "$(copy 0 "$trace")" "$(round)" >piped.data
	cp piped.data corpus
}

set_up "random-$paths"
helpers wander oracle
tap_is "$paths random paths decode exactly, and as in OpenCSD" "$(check_paths)" ''
tap_like "$streams random streams parse as in OpenCSD" "$("${program%/*}/oracle" "$streams" 2>&1)" \
	'^[1-9][0-9]{4,} packets'
ln -s "$tests/../release/874ea89/symfs/share" symfs
oracle "so do the stored recordings" "${stored[@]}"
make_corpus
tap_check "$runs mutations of folders and jitdumps are clean under ASan and UBSan" \
	run_fuzzer fuzz-parsers -seed="$first" -runs="$runs"
make_recordings
tap_is "the forged recording reaches its code" "$(verdict piped)" 2
FUZZ_SYMFS=symfs tap_check "so are $((runs / 5)) mutations of recordings" \
	run_fuzzer fuzz -seed="$first" -runs=$((runs / 5))
tap_done

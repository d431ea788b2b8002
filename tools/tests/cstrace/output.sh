# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# The timeline, CSV, the man page and completion.

# events NAME [OPTION...]: the timeline, parsed into "TID PHASE TIME NAME" lines.
events()
{
	cstrace timeline "$@" -o "$1.json" 2>/dev/null &&
		jq -r '.traceEvents[] | "\(.tid) \(.ph) \(.ts) \(.name)"' "$1.json"
}

# Fails unless each thread's events nest and never go back in time.
well_formed()
{
	events "$@" | awk '
		$3 < time[$1] { print "time goes back at " $0; bad = 1 }
		{ time[$1] = $3 }
		$2 == "B" { stack[$1, ++depth[$1]] = $4; calls++ }
		$2 == "E" && stack[$1, depth[$1]--] != $4 { print "stray " $0; bad = 1 }
		END { for (tid in depth) bad += depth[tid]; exit bad || calls < 100 }'
}

# nesting PATTERN: the calls whose names match, with brackets.
nesting()
{
	awk -v pattern="$1" '$4 ~ pattern && $2 == "B" { printf "%s(", $4 }
		$4 ~ pattern && $2 == "E" { printf ")" }'
}

for name in own-thread own-cpus retstack forks kernel overflow; do
	tap_check "timeline: $name is well formed" well_formed "$name"
done
expected='main(s_recurse(s_recurse(s_recurse(s_bottom())))s_signal(s_handler(s_bottom())s_bottom())'
expected+='s_longjmp(s_leap()s_bottom())s_clock()lib_spin()lib_spin()lib_spin())'
tap_is "timeline: recursion, a signal and a longjmp nest as in the source" \
	"$(events subject | nesting '^(main|s_.*|lib_spin)$')" "$expected"
expected="outer($(printf 'middle(leaf()leaf())%.0s' {1..1000}))"
for name in own-thread retstack; do
	tap_is "timeline: $name nests a thousand calls" \
		"$(events "$name" | nesting '^(outer|middle|leaf)$' | cksum)" "$(printf %s "$expected" | cksum)"
done
tap_is "timeline: system calls nest in their caller" \
	"$(events kernel | nesting '^(syscalls|__arm64_sys_getppid)$')" \
	"syscalls($(printf '__arm64_sys_getppid()%.0s' {1..25}))"
tap_is "timeline: without timestamps, a call lasts its instructions" \
	"$(events own-thread | awk '$4 == "outer" { span = $3 - span } END { print span }')" 13006
tap_is "timeline: the clock is named" \
	"$(jq -r .otherData.clock own-thread.json retstack.json | xargs)" 'instructions timestamps'
tap_like "timeline: moves between CPUs are marked" \
	"$(events own-thread | awk '$4 == "CPU" { print $5 }' | xargs)" '0 2 1 3 0 2$'
tap_like "timeline: a thread's trace from several CPUs is in order of time" \
	"$(events system | awk '$4 == "CPU" { cpu[$1] = $5 } $2 $4 == "Bspin" { print cpu[$1] }' | xargs)" \
	'^1 2 1$'
tap_like "timeline: gaps are marked" "$(events overflow)" ' i [0-9.]+ gap: overflow'

mkdir -p "renamed${static%/*}"
aarch64-linux-gnu-objcopy --redefine-sym 'leaf==1+2' --redefine-sym 'middle=@a,"b"' \
	--redefine-sym $'outer=-x\ny' {symfs,renamed}"$static"
tap_is "CSV: the header, and names that a spreadsheet would run" \
	"$(cstrace profile long --symfs renamed --csv | sed 's|/usr[^,]*|file|' | sed -n '1p; 3,5p')" \
	"symbol,object,instructions,calls
\"'@a,\"\"b\"\"\",file,2000000,400000
'-x?y,file,1600006,1
'=1+2,file,1600000,800000"
tap_check "timeline: such names are valid JSON" well_formed latest --symfs renamed
cp own-thread.data perf.data
tap_like "profile reads perf.data by default" "$("$program" profile --symfs symfs)" \
	'% +5000 +1000  middle +/usr/libexec/csperf/selftests/workload'

tap_like "progress shows on a terminal" \
	"$(SHELL=/bin/sh script -qc "$program profile --symfs symfs -o /dev/null" /dev/null </dev/null)" 'decoding +[0-9]+%'

# completions WORD...: what bash offers for the last word.
completions()
(
	# shellcheck source=tools/cstrace/completion.bash
	. "$top/tools/cstrace/completion.bash"
	COMP_WORDS=("$program" "$@")
	COMP_CWORD=$#
	_cstrace
	printf '%s\n' "${COMPREPLY[@]}"
)

manual=$(MANWIDTH=80 man --warnings -l "$top/tools/cstrace/cstrace.1" 2>man.log)
tap_is "the man page has no warning" "$(<man.log)" ''
commands=$("$program" --help | awk '/^  [a-z]/ { print $1 }' | sort)
options=$("$program" --help | grep -oe '--[a-z][a-z-]*' | sort -u)
tap_is "the man page has every command and option" \
	"$(grep -owFe "$commands"$'\n'"$options" <<<"$manual" | sort -u)" "$options"$'\n'"$commands"
tap_is "completion offers every command and option" \
	"$({ completions ''; for command in $commands; do completions "$command" -; done; } | sort -u)" \
	"$options"$'\n'"$commands"
tap_is "completion offers a command's formats, and nothing for a number" \
	"$({ completions export --format ''; completions last -n ''; } | xargs)" \
	'llvm llvm-stacks gcc bolt lcov folded pprof'
tap_is "completion offers files" "$(completions check overl | xargs -n 1 | sort | xargs)" \
	'overlap.data overlap.out'

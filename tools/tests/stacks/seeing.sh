# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# cstrace annotate and diff, and JSON.

# annotated NAME SYMBOL FILTER: what jq makes of the function's instructions.
annotated()
{
	reads annotate --json --symbol "$2" "$1.data" | jq -r ".functions[0].code | $3" | xargs
}

line_of()
{
	grep -n "/\\* $1 " "$here/programs/tallied.c" | cut -d: -f1
}

for name in old optimised; do
	for symbol in grind choose; do
		tap_is "annotate: the counts of $symbol in $name add up to the profile's" \
			"$(annotated $name $symbol 'map(.count) | add')" \
			"$(reads profile --csv --symbol $symbol $name.data | total)"
	done
	reads export --format lcov --object $name $name.data | sed -n 's/^DA://p' | sort >lcov.lines
	for symbol in grind choose; do
		annotated $name $symbol '.[] | "\(.line),\(.line_count)"'
	done | xargs -n 1 | sort -u >annotate.lines
	tap_is "annotate: the lines of $name have lcov's counts" \
		"$(join -t, lcov.lines annotate.lines | awk -F, '{ wrong += $2 != $3 } END { print (NR >= 6), wrong }')" '1 0'
	tap_is "annotate: the loops of $name have their entries and trips" \
		"$(for symbol in grind choose; do
			annotated $name $symbol '.[] | select(.loop_entries) | .loop_entries, .loop_trips'
		done | xargs)" '12 1200 2 120'
	tap_is "annotate: an indirect call in $name has its targets" \
		"$(annotated $name choose '.[].targets // empty | .[] | .target, .count')" 'add 90 subtract 30'
done
tap_like "annotate: a branch has its two ways" \
	"$(annotated old choose '.[] | select(.taken) | "\(.taken)/\(.not_taken)"')" '(^| )108/12 '
near "annotate: the cycles are those of the instructions" "$(annotated old grind 'map(.cycles) | add')" \
	"$(annotated old grind 'map(.count) | add')" 5
tap_like "annotate: the text has source, disassembly and remarks" "$(reads annotate --symbol choose old.data)" \
	" 90 to add.* 12 +tallied.c:$(line_of RARE)  grind\\(\\);[^$nl]*$nl +12 +[0-9]+ +[0-9a-f]+: bl #0x[0-9a-f]+ +grind$nl.*loop: entered 2 times, 60.0 trips"
tap_is "annotate: an inlined function has only its own instructions" \
	"$(annotated shapes folded_in 'map(.count) | add')" "$(reads profile --csv --symbol folded_in shapes.data | total)"
tap_like "annotate: and names the function that holds the copy" \
	"$(reads annotate --symbol folded_in shapes.data)" '^folded_in, inlined into host in '
tap_like "annotate: a call that was never made has its callee too" \
	"$(reads annotate --symbol main shapes.data)" \
	"$nl +0 +[0-9a-f]+: bl #0x[0-9a-f]+ +sleeper$nl"

# on_terminal OPTION...
on_terminal()
{
	TERM=xterm NO_COLOR='' CSTRACE_PAGER='sed s/^/paged:/' SHELL=/bin/sh \
		script -qc "$program annotate --symfs symfs --symbol grind old.data $*" /dev/null </dev/null
}

tap_like "annotate: a terminal gets colour and the pager" "$(on_terminal)" $'paged:\033\\[31m +1200'
tap_is "annotate: unless they are turned off, and a pipe gets neither" \
	"$({ on_terminal --no-pager --color never; reads annotate --symbol grind old.data; } |
		grep -c -e paged: -e $'\033\\[[0-9]*m')" 0

tap_is "diff: of a recording with itself is empty" "$(reads diff old.data old.data; echo $?)" 0
tap_like "diff: a function that does twice the work comes first, with its line in the new build" \
	"$(reads diff old.data new.data | sed -n 2,3p)" \
	"^ +\\+[0-9]+ +\\+9[0-9].[0-9]% [ 0-9]+ grind$nl +\\+[0-9]+ +\\+100.0% .*tallied.c:$(($(line_of GRIND) + 2))\$"
tap_is "diff: lines that only moved do not differ" \
	"$(reads diff --json old.data new.data | jq -r '.rows[] | select(.object | test("new$")) |
		.function, (.lines | length)' | xargs)" 'grind 2'

tap_like "the manual's recipe finds where the time goes" "$(<time-spent.out)" \
	" [mun]s +32580 +12  grind .*grind in /share/program: 32580 instructions"
tap_like "and what changed" "$(<change.out)" "instructions in$nl +\\+[0-9]+ [^$nl]* grind$nl"

# As "cstrace record" leaves them. The compiler has made a clone in the last.
for name in old new cloned; do
	mkdir -p $name.folder/root/tmp
	cp -a symfs/{lib,usr,'[vdso]'} $name.folder/root
	cp "rebuilt-${name/cloned/new}.data" $name.folder/perf.data
	cp ${name/cloned/new} $name.folder/root/tmp/rebuilt
done
aarch64-linux-gnu-objcopy --redefine-sym grind=grind.constprop.0 cloned.folder/root/tmp/rebuilt
for name in new cloned; do
	tap_is "diff: a program that was rebuilt under its path ($name)" \
		"$("$program" diff --json --object rebuilt old.folder $name.folder |
			jq -r '.rows[] | .function, .lines[0].line' | xargs)" "grind $(($(line_of GRIND) + 2))"
done
gives "diff: needs two recordings" 2 'needs two recordings' "$program" diff old.data

tap_is "JSON: check has what its text has" \
	"$(reads check --json old.data | jq -r '"\(.schema) \(.events | length) \(.verdict.kind): " +
		"\([.amounts[].bytes] | add) bytes, \(.verdict.instructions) instructions"')" \
	"1 $(reads check old.data | grep -c '^id') $(reads check old.data | tail -n 1)"
tap_is "JSON: the manual names every member" "$({
		reads check --json ends.data
		reads profile --json --inclusive old.data
		reads calls --json --symbol request shapes.data
		reads annotate --json --symbol choose old.data
		reads diff --json old.data new.data
	} | jq -r '.. | objects | keys[] | select(.[:1] != "[")' | sort -u | while read -r key; do
		grep -qF "\`\`$key\`\`" "$top/Documentation/reading-trace.rst" || echo "$key"
	done)" ''

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# Ranges, branches and call graphs. The tools that read them are in faster.sh and readers.sh.

# address SYMBOL [BYTES]: of a place in the server, in hex.
address()
{
	printf %x $((0x$(aarch64-linux-gnu-nm slow/server | awk -v name="$1" '$3 == name { print $1 }') + ${2:-0}))
}

# The instructions in an LLVM export's ranges.
covered()
{
	gawk -F '[-:]' 'NR == 1 { last = $1 + 1 }
		NR > 1 && NR <= last { sum += $3 * ((strtonum("0x" $2) - strtonum("0x" $1)) / 4 + 1) }
		END { printf "%d\n", sum }'
}

server=(--object slow/server slow/perf.data)
reads export --format llvm "${server[@]}" -o server.ranges
reads export --format bolt "${server[@]}" -o server.pa
own=$(reads profile --csv "${server[@]}" | total)
tap_cmp "export: the server ran its long loop" "$own" -gt 6000000
tap_is "llvm: the ranges hold each instruction of the object" "$(covered <server.ranges)" "$own"
tap_is "llvm: each table follows its length" \
	"$(awk '/^[0-9]+$/ { bad += left; left = $1; tables++; next } { left-- }
		END { print tables, bad + left }' server.ranges)" '2 0'
tap_is "llvm: calls from within and from outside" \
	"$(grep -cE -e "^[0-9a-f]{3}->$(address parse):300$" -e "^1->$(address main):1$" server.ranges)" 2
tap_is "bolt: the branches are those that branches lists" \
	"$(awk '$1 == "B" && $2 != "0" { sum += $4 } END { print sum }' server.pa)" \
	"$(reads branches "${server[@]}" | grep -c '^[^=]* 0xaaaa')"
tap_like "bolt: a loop, and the range after a return" "$(<server.pa)" $'\nB [0-9a-f ]+ 1999999 0\n.*\nf '
tap_is "export: recordings add up" \
	"$(reads export --format llvm "${server[@]}" -i slow/perf.data | covered)" $((2 * own))

strobed=$(reads export --format llvm --object slow/server strobed.data | covered)
gives "strobing: the time between windows is no gap" 0 'sampled: ' "$program" check --symfs symfs strobed.data
tap_is "strobing: the ranges hold one instruction in eight" $(((own + strobed / 2) / strobed)) 8
tap_like "strobing: that time is a slice of its own" "$(reads timeline --real-time strobed.data)" \
	'"name":"\[not traced\]"'

library=symfs/usr/lib/aarch64-linux-gnu/libc.so.6
tap_is "export: a library" "$(reads export --format llvm --object $library slow/perf.data | covered)" \
	"$(reads profile --csv --object libc.so.6 slow/perf.data | total)"
cp slow/server renamed
tap_is "export: the object is found by its build ID, wherever it is" \
	"$("$program" export --symfs none --format llvm --symbol rehash --object renamed slow/perf.data \
		2>/dev/null | covered)" "$(reads profile --csv --symbol rehash slow/perf.data | total)"

# refuses NAME REGEX OPTION...: and leaves the output alone.
refuses()
{
	echo old >kept
	tap_like "export: refuses $1" \
		"$("$program" export --symfs symfs slow/perf.data -o kept "${@:3}" 2>&1; echo "$? $(<kept)")" \
		"$2.*2 old\$"
}

mkdir other
cp names other/server
aarch64-linux-gnu-objcopy -g slow/server bare
refuses "a missing object" 'no program, library or module is called absent' --format llvm --object absent
refuses "another build" 'build ID is not that of /share/slow/server' --format bolt --object other/server
refuses "an object that was not recorded" 'no recording has' --format llvm --object names
refuses "a file that is no program" 'not an arm64 ELF file' --format llvm --object server.pa
refuses "to guess the object" 'needs --object' --format llvm
refuses "coverage without lines" 'has no line tables' --format lcov --object $library
refuses "an unknown format" 'one of:.* pprof' --format gcov
gives "export: spares the object" 2 'would overwrite the object' \
	"$program" export --format llvm --object renamed -o renamed slow/perf.data

for name in slow/perf coverage/perf threads moves wild; do
	tap_is "folded: $name has each function's instructions as in the profile" \
		"$(reads export --format folded $name.data | sed 's/.*;//' |
			awk '{ sum[$1] += $2 } END { for (name in sum) print name, sum[name] }' | sort | cksum)" \
		"$(reads profile $name.data |
			awk 'NR > 1 { sum[$4] += $2 } END { for (name in sum) print name, sum[name] }' | sort | cksum)"
done
reads export --format folded moves.data -o moves.folded
tap_is "folded: stacks hold across moves between CPUs" \
	"$(sed -n 's/^.*;main;.*outer;middle;leaf //p' moves.folded | awk '{ sum += $1 } END { print sum }')" \
	$((4 * 107))
all=$(reads profile --csv moves.data | total)
tap_like "folded: flamegraph.pl finds the profile's total" \
	"$(perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl moves.folded | tr -d ,)" "all \\($all samples"
tap_is "pprof: the samples add up to it" \
	"$(reads export --format pprof moves.data | protoc --decode_raw |
		awk '/^[0-9]/ { field = $1; n = 0 } field == 2 && /^  2: / && !n++ { sum += $2 }
			END { print sum }')" "$all"
tap_is "profile --inclusive counts callees" \
	"$(reads profile --inclusive --csv moves.data | awk -F, '$1 ~ /^(middle|leaf)$/ { print $1, $3, $5 }' |
		xargs)" "middle $((5 * 107)) $((9 * 107)) leaf $((4 * 107)) $((4 * 107))"

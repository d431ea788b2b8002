# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# The exports with lines and contexts, as far as the toolchain can read them, and sums of
# recordings. compilers.sh has the other readers.

# line_of TEXT: in callers.c.
line_of()
{
	grep -nF "$1" "$jobs/programs/callers.c" | cut -d: -f 1
}

# pprof_stacks: "function:line;... instructions" for each sample, from the outermost frame.
pprof_stacks()
{
	protoc --proto_path="$jobs" --decode=Profile "$jobs/pprof.proto" | awk '
		/^[a-z]/ { part = $1 }
		part == "string_table:" { text[texts++] = substr($2, 2, length($2) - 2) }
		part == "function" && $1 == "id:" { id = $2 }
		part == "function" && $1 == "name:" { name[id] = $2 }
		part == "location" && $1 == "id:" { id = $2 }
		part == "location" && $1 == "function_id:" { called = $2 }
		part == "location" && $1 == "line:" { frames[id] = called ":" $2 " " frames[id] }
		$1 == "sample" { samples++ }
		$1 == "location_id:" { stack[samples] = $2 " " stack[samples] }
		$1 == "value:" { value[samples] = $2 }
		END {
			for (i = 1; i <= samples; i++) {
				all = ""
				for (j = split(stack[i], each); j; j--)
					all = frames[each[j]] all
				n = split(all, each, "[ :]")
				for (j = 1; j < n; j += 2)
					printf "%s:%s%s", text[name[each[j]]], each[j + 1], j + 2 < n ? ";" : " "
				print value[i]
			}
		}'
}

tap_like "pprof: each frame has its line, and an inlined call is a frame" \
	"$(reads export --format pprof callers.data | pprof_stacks)" \
	";main:$(line_of 'seldom, 300');repeat:$(line_of 'step(times)');seldom:$(
		line_of '+ 3');shared:$(line_of 'note(n)');note:$(line_of __atomic) (75|150|225)"$'(\n|$)'

reads export --format gcc --object callers callers.data -o callers.afdo
tap_check "gcc: GCC takes the profile" aarch64-linux-gnu-gcc -O2 -g -c -fauto-profile=callers.afdo \
	-fdump-ipa-afdo-details-blocks-lineno=afdo.dump "$jobs/programs/callers.c"
tap_is "gcc: each function has its calls" \
	"$(awk '/^unsigned int/ { name = $3 } /basic block 2,.*auto FDO/ { calls[name] = $9 }
		END { print calls["shared"], calls["often"], calls["seldom"] }' afdo.dump)" '7300 7000 300'
tap_like "gcc: and so has a block of an inlined function" \
	"$(grep -E 'basic block|__atomic_store' afdo.dump)" $'count 1825 \\(auto FDO[^\n]*\n[^\n]*__atomic_store'
tap_like "gcc: an indirect call has its targets" "$(<afdo.dump)" \
	'direct call [^ ]* => often.*hist->count 7000 hist->all 7300'
tap_is "gcc: version 3 starts with a summary of the counts" \
	"$(reads export --format gcc --gcov-version 3 --object callers callers.data |
		od -An -tu4 -j4 -N36 | xargs | cut -d ' ' -f 1,3,6,8)" "3 $((0xa8000000)) 7300 7300"

# The samples whose older branch is the call of shared(), by that call and main()'s.
entry=$(aarch64-linux-gnu-nm callers | sed -n 's/^0*\(.*\) T shared$/\1/p')
tap_is "llvm-stacks: a function with two callers is called in two contexts" \
	"$(reads export --format llvm-stacks --object callers callers.data |
		awk -v to="/0x$entry/P/-/-/0" '/^[0-9]/ { count = $1 } /^\t/ { root = $1 }
			$2 ~ to { calls[root, $2] += count } END { for (way in calls) print calls[way] }' |
		sort -n | xargs)" '300 7000'

tap_is "export: --object by its soname" \
	"$(reads export --format llvm --object libc.so.6 slow/perf.data | cksum)" \
	"$(reads export --format llvm --object "$library" slow/perf.data | cksum)"
tap_like "bolt: a library's addresses have its build ID" \
	"$(reads export --format bolt --object libc.so.6 slow/perf.data | tail -n 1)" \
	"^[Ff]( $(aarch64-linux-gnu-readelf -n "$library" | sed -n 's/.*Build ID: //p'):[0-9a-f]+){2} "

fleet=()
for _ in {1..50}; do
	fleet+=(callers.data)
done
tap_is "export: a fleet's recordings add up, with few files open" \
	"$(ulimit -n 30; reads export --format llvm --object callers "${fleet[@]}" | covered)" \
	$((50 * $(reads profile --csv --object callers callers.data | total)))
tap_is "pprof: and so do their stacks" \
	"$(reads export --format pprof callers.data callers.data | pprof_stacks | grep ';note:')" \
	"$(reads export --format pprof callers.data | pprof_stacks | awk '/;note:/ { print $1, 2 * $2 }')"

# The same recording, but for the build ID of the server.
id=$(aarch64-linux-gnu-readelf -n slow/server | sed -n 's/.*Build ID: //p')
python3 -c 'import sys
ours = bytes.fromhex(sys.argv[1])
sys.stdout.buffer.write(sys.stdin.buffer.read().replace(ours, ours[::-1]))' "$id" \
	<slow/perf.data >rebuilt.data
for format in lcov folded pprof; do
	gives "$format: refuses a recording of another build" 2 'rebuilt.data has another build of .*server' \
		"$program" export --symfs symfs --format $format -o /dev/null slow/perf.data rebuilt.data
done
for format in gcc llvm llvm-stacks bolt; do
	gives "$format: refuses a recording of another build" 2 'build ID is not that of .* in rebuilt.data' \
		"$program" export --symfs symfs --format $format --object slow/server slow/perf.data rebuilt.data
done
tap_check "export: --force adds them up" \
	reads export --format folded --force -o /dev/null slow/perf.data rebuilt.data

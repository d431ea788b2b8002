# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Profiles by time and by cycles. On the board an instruction is one cycle, and 4 ns.

# weights WEIGHT FILTER [OPTION...]: what jq makes of the rows of that profile.
weights()
{
	reads profile --json --by "$1" "${@:3}" timed.data | jq -r ".rows | $2" | xargs
}

for name in spinner spin leaf; do
	read -r cycles instructions < <(weights cycles ".[] | select(.function == \"$name\") | .own, .instructions")
	near "by cycles: $name has those of its instructions" "$cycles" "$instructions" 5
	near "by time: and their time" "$(weights time ".[] | select(.function == \"$name\").own")" \
		$((4 * instructions)) 5
done
read -r slept spun <timed.out
near "by time: a function that sleeps takes what the program's clock says" \
	"$(weights time '.[] | select(.function == "sleeper").inclusive' --inclusive)" "$slept" 10
near "by time: and so does one that spins" \
	"$(weights time '.[] | select(.function == "spinner").inclusive' --inclusive)" "$spun" 10
tap_is "by time: the sleep is the kernel's row, and not the function's" \
	"$(weights time '.[0].function, (.[] | select(.function == "sleeper").own < 10000)')" \
	'[kernel: system call] true'
tap_like "by time: the table has units" "$(reads profile --by time timed.data)" \
	$'share +time +instructions.*\n *[0-9.]+% +6[0-9.]+ ms +0 +0  \\[kernel: system call\\]'
gives "by cycles: a recording without them names the option" 2 'record with -e cs_etm/cycacc/' \
	cstrace profile shapes --by cycles
for by in time cycles; do
	right=$(reads profile --json --by $by timed.data | jq .total)
	near "by $by: folded stacks have the profile's total" \
		"$(reads export --format folded --by $by timed.data | awk '{ sum += $NF } END { printf "%d", sum }')" "$right" 1
	near "by $by: and so has pprof" "$(reads export --format pprof --by $by timed.data | protoc --decode_raw |
		awk '/^2 \{/ { sample = 1 } sample && /^  2: / { sum += $2; sample = 0 } END { printf "%d", sum }')" "$right" 1
done
tap_like "by time: a folded stack ends in its time away" "$(reads export --format folded --by time timed.data)" \
	';sleeper;usleep;[^ ]*;\[kernel: system call\] 6[0-9]{7}'
gives "by time: other exports refuse it" 2 'only counts instructions' cstrace export timed --format lcov --by time

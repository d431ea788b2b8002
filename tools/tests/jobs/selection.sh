# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# What all reports share: selection, names, warnings and help.

# seen NAME OPTION...: the calls of middle() in NAME.data, according to each report.
seen()
{
	set -- "$1.data" "${@:2}"
	{
		reads profile --csv "$@" | awk -F, '$1 == "middle" { n += $4 } END { print n + 0 }'
		reads branches "$@" | grep -c 'call .* middle+0x0$'
		reads timeline "$@" | grep -c '"B".*"middle"'
		reads export --format folded "$@" | awk '/(^|;)middle [0-9]+$/ { n += $NF } END { print n / 5 }'
	} | sort -u | xargs
}

# requests FROM,TO: the server's calls of parse() in that time, according to each report.
requests()
{
	set -- slow/perf.data --time "$1" --symbol parse
	{
		reads profile --csv "$@" | awk -F, 'NR == 2 { print $4 }'
		reads branches "$@" | grep -c ' call '
		reads calls "$@" | awk 'NR == 1 { print $2 }'
	} | sort -u | xargs
}

tap_is "no selection" "$(seen moves) $(seen threads)" '107 107'
tap_is "--cpu" "$(seen moves --cpu 2) $(seen moves --cpu 0,1) $(seen moves --cpu 1-3)" '60 47 67'
read -r parent child < <(reads branches threads.data | awk '!known[$1]++ { print $1 }' | xargs)
tap_is "--tid" "$(seen threads --tid "$child") $(seen threads --tid "$parent")" '7 100'
tap_is "--pid" "$(seen threads --pid "$child") $(seen threads --pid "$parent")" '0 107'
tap_is "--symbol and --object" "$(seen moves --symbol middle) $(seen moves --object workload-static)" \
	'107 107'
tap_is "another object" "$(seen moves --object libc.so.6)" 0
asleep=$(rank 1 | awk 'NR == 1 { printf "%.9f", $3 + 0.1 }')
tap_is "--time takes the times that calls prints" "$(requests ",$asleep") $(requests "$asleep,")" '171 129'
tap_is "a profile of every thread is the whole profile" \
	"$(reads profile --tid 0-9999999 coverage/perf.data | cksum)" "$(reads profile coverage/perf.data | cksum)"
tap_is "last selects a thread" "$(reads last --tid "$child" threads.data | grep -c '^thread')" 1
gives "a selection that is empty is told" 0 'nothing that ran is selected' \
	"$program" profile --symfs symfs --symbol middle --cpu 9 moves.data
gives "a name that no code has is an error, with one that is near" 2 'no function is called midle.*middle' \
	"$program" profile --symfs symfs --symbol midle moves.data
for option in '--cpu x' '--tid 3-1' '--pid 1,' '--time 5' '--time 2,1' '--count 0' '--timestamp-hz 0'; do
	# shellcheck disable=SC2086 # an option and its value
	gives "$option is refused" 2 "${option% *} takes" "$program" last $option
done
tap_is "the result is the same on any number of threads" \
	"$(for j in 1 3; do reads timeline --format perfetto -j $j slow/perf.data | cksum; done | uniq | wc -l)" 1

tap_is "tables demangle C++ and Rust" \
	"$(reads profile -i names.data | grep -o '[a-z ]*shop::[^ ]*' | xargs)" \
	'void shop::sell<int>(int) shop::till::close shop::till::open'
tap_is "CSV does not" "$(reads profile --csv names.data | grep -c '^_[ZR].*shop')" 3
tap_is "--symbol takes a name in any of its forms" \
	"$(for name in _ZN4shop4sellIiEEvT_ 'void shop::sell<int>(int)' 'shop::sell<int>'; do
		reads profile --csv --symbol "$name" names.data | total
	done | xargs)" '14 14 14'

mkdir -p stripped/share/slow
ln -s ../symfs/usr stripped
aarch64-linux-gnu-strip -o stripped/share/slow/server slow/server
tap_like "unnamed code has a row for each function" \
	"$(reads profile --symfs stripped slow/perf.data)" " 300  server\\+0x$(address parse) "
tap_is "but in CSV one for the object" \
	"$(reads profile --csv --symfs stripped slow/perf.data | grep -c '^\[unknown\],/share/slow/server,')" 1
rm stripped/share/slow/server
tap_like "a report first says how much did not decode, and which file is missing" \
	"$("$program" profile --symfs stripped slow/perf.data 2>&1)" \
	$'^cstrace: warning: [5-9][0-9]\\.[0-9]% of the trace did not decode[^\n]*\n[^%]*missing code: /share/slow/server: not found'

gives "a recording of SPE is left to perf" 2 'Arm SPE samples.*"perf report"' "$program" profile samples.data
tap_is "--version is the package's" "$("$program" --version)" \
	"cstrace $(dpkg-parsechangelog -l "$top/debian/changelog" -S Version)"
tap_like "a command's help has its own options alone" "$("$program" topology --help | xargs)" \
	'^Usage: cstrace topology [^-]* --dot [^-]* -o, --output [^-]* --root [^-]* --version'

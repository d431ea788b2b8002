# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# The names that people give to functions and objects.

# called RECORDING OPTION NAME...: the calls that the profile has with each name selected.
called()
{
	local name

	for name in "${@:3}"; do
		cstrace profile "names/$1" --csv "$2" "$name" 2>/dev/null |
			awk -F, 'NR > 1 { calls += $NF } END { print calls + 0 }'
	done | xargs
}

listed=$(cstrace profile names/named 2>/dev/null | awk '{ print $4 }')
tap_is "names: the compiler has cloned and inlined" \
	"$(grep -E '^(cloned|inlined)' <<<"$listed")" cloned.constprop.0
tap_is "names: a clone, by either name" "$(called named --symbol cloned cloned.constprop.0)" '10 10'
tap_is "names: aliases" "$(called named --symbol original other_name)" '10 10'
tap_is "names: an indirect function is its code, not its resolver" \
	"$(called named --symbol indirect indirect.resolver memcpy memcpy@plt)" '10 1 10 10'
tap_is "names: calls counts what comes through the PLT as the profile does" \
	"$(cstrace calls names/named --json --symbol memcpy 2>/dev/null | jq .calls)" 10
tap_is "names: versions" \
	"$(called named --symbol current ancient versioned versioned@V2 versioned@@V2 versioned@V1)" \
	'10 10 10 10 10 0'
tap_is "names: the default version's is shown" \
	"$(grep -xE 'c?free|ancient|current' <<<"$listed" | sort | xargs)" 'current free'

tap_is "names: C++ without parameters" \
	"$(called overloads --symbol shop::till::pay till::pay ::shop::till::pay 'till::operator<')" \
	'3 3 3 8'
tap_is "names: C++ with them, however they are spelt" \
	"$(called overloads --symbol 'till::pay(int)' 'till::pay(const char *)' 'till::pay(char const*)' \
		'till::total()' 'shop::till::total(void) const' _ZN4shop4till3payEi)" '1 2 2 4 4 1'
tap_is "names: templates" \
	"$(called overloads --symbol shop::wrap 'shop::wrap<int>' 'shop::wrap<shop::box<long>>' \
		'int shop::wrap<int>(shop::box<int>)')" '48 16 32 16'
tap_is "names: an anonymous namespace and an ABI tag" \
	"$(called overloads --symbol shop::hidden shop::tagged)" '64 128'
tap_is "names: a part of a name selects nothing" \
	"$(called overloads --symbol pay shop::till ill::pay 'till::pay(long)')" '0 0 0 0'

own=$(called named --object /share/names/libnames-1.2.so)
tap_cmp "names: an object by its path" "$own" -ge 20
tap_is "names: by its last name, its soname, a link and a copy" \
	"$(called named --object libnames-1.2.so libnames.so.1 libnames.so libnames libother.so \
		names/libother.so names/library.full | xargs -n 1 | uniq)" "$own"
cp names/overloads none/named
tap_is "names: but not by a part, or by another file with its name" \
	"$(called named --object libname libnames.so.2 none/named)" '0 0 0'
rm none/named

tap_is "names: a library inside an APK" \
	"$(cstrace profile names/packed --csv --object libpacked.so 2>&1 | tail -n +2 | cut -d, -f 1,2,4)" \
	'current,/share/names/app.apk!/lib/arm64-v8a/libpacked.so,100'

for trigger in inlined indirect library; do
	tap_like "names: --trigger, $trigger" "$(<names/$trigger.log)" 'was called.*status 0$'
done
tap_is "names: the capture ends at the first call" \
	"$(grep -c '"B".*"request"' names/{inlined,indirect}.json | xargs)" \
	'names/inlined.json:1 names/indirect.json:1'

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# The places that lines can be in. One recording serves, as no option here changes the code.

# variant NAME: make a symfs of that name, and set $file to where its program is to be.
variant()
{
	mkdir -p "$1/share/names"
	ln -s ../symfs/usr '../symfs/[vdso]' "$1"
	file=$1/share/names/covered
}

# covers NAME [OPTION...]: the lines and the calls in the coverage of a variant, and any message.
covers()
{
	"$program" export --format lcov --symfs "$1" names/covered.data "${@:2}" 2>&1 |
		grep -E '^(SF|FNDA|DA|cstrace):'
}

cc=aarch64-linux-gnu-gcc objcopy=aarch64-linux-gnu-objcopy
whole=$(covers symfs)
tap_like "lines: plain DWARF" "$whole" 'covered-lib.c.*FNDA:48,is_prime.*covered.c.*FNDA:1,main'

for version in 4 5; do
	variant split$version
	build_covered "${file%/*}" $cc -gdwarf-$version -gsplit-dwarf
	tap_is "lines: split DWARF $version" "$(covers split$version)" "$whole"
done
variant moved
mv split5/share/names/{covered,*.dwo} moved/share/names
tap_is "lines: with its .dwo files moved along" "$(covers moved)" "$whole"

rm moved/share/names/covered-lib.dwo
tap_is "lines: without one of them" "$(covers moved | grep -E '^(SF|FNDA)')" \
	"$(grep -E '^(SF|FNDA)' <<<"$whole")"
variant tables
$objcopy -R .debug_info -R .debug_aranges -R .debug_abbrev names/covered "$file"
tap_is "lines: line tables alone" "$(covers tables | grep -E '^(SF|FNDA|DA:(7|43),)')" \
	"$(grep -E '^(SF|FNDA|DA:(7|43),)' <<<"$whole")"

variant bare
$objcopy -S names/covered "$file"
$objcopy --only-keep-debug --compress-debug-sections names/covered covered.debug
tap_like "lines: a stripped program has none" "$(covers bare)" '^cstrace: none of the code'
tap_is "lines: --debug-file" "$(covers bare --debug-file covered.debug)" "$whole"
tap_is "lines: it gives names too" \
	"$(counts names/covered is_prime)" "$("$program" profile --csv --symfs bare names/covered.data \
		--debug-file covered.debug | awk -F, '$1 == "is_prime" { print $3 "/" $4 }')"
gives "lines: a debug file of another build is not used" 0 'named was not used.*' \
	"$program" profile --symfs bare --debug-file names/named -o /dev/null names/covered.data
gives "lines: one that is missing is refused" 2 'absent: not found' \
	"$program" profile --debug-file absent names/covered.data

variant nameless
$objcopy -S -R .note.gnu.build-id names/covered "$file"
$objcopy -R .note.gnu.build-id covered.debug nameless.debug 2>/dev/null
tap_is "lines: --debug-file without a build ID" \
	"$(covers nameless --debug-file nameless.debug)" "$whole"
mkdir nameless/share/names/.debug
cp nameless.debug nameless/share/names/.debug
$objcopy --add-gnu-debuglink=nameless.debug "$file"
tap_is "lines: a debug link without one" "$(covers nameless)" "$whole"
echo >>nameless/share/names/.debug/nameless.debug
tap_like "lines: whose checksum must fit" "$(covers nameless)" '^cstrace: none of the code'

served=served/buildid/$(aarch64-linux-gnu-readelf -n names/covered | sed -n 's/.*Build ID: //p')
mkdir -p "$served"
cp covered.debug "$served/debuginfo"
tap_is "lines: debuginfod" "$(DEBUGINFOD_URLS=file://$work/served covers bare | grep -v fetching)" \
	"$whole"
tap_like "lines: which is not asked unless the user has set it" "$(covers bare)" \
	'^cstrace: none of the code'

# One function's name is UTF-8, and another's has a stray byte, a semicolon and a new line.
variant bytes
$objcopy -R .debug_info -R .debug_aranges -R .debug_abbrev --redefine-sym is_prime=café_日 \
	--redefine-sym weigh=$'a\xe9;b\nc' names/covered "$file"
tap_is "bytes: lcov" "$(covers bytes | grep -E '^FNDA:(48|2),' | xargs)" 'FNDA:48,café_日 FNDA:2,a?;b?c'
for format in folded pprof; do
	"$program" export --format $format --symfs bytes names/covered.data -o bytes.$format
done
tap_is "bytes: folded" "$(sed 's/.*;//; s/ [0-9]*$//' bytes.folded | grep -E '^(caf|a\?)' | sort -u | xargs)" \
	'a?:b?c café_日'
tap_is "bytes: pprof" "$(grep -aoE 'café_日|a\?;b\?c' bytes.pprof | sort -u | xargs)" 'a?;b?c café_日'

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# The programs that guest-names.sh records, and that names.sh and lines.sh read.

# build_covered DIRECTORY COMPILER OPTION...: the same code each time, if the compiler is.
build_covered()
(
	mkdir -p "$1" && cd "$1" && "${@:2}" -O0 -c "$top"/tools/tests/jobs/programs/covered*.c &&
		aarch64-linux-gnu-gcc -o covered covered*.o
)

# An archive with two libraries, each stored from the start of a page, as in an APK.
build_apk()
{
	python3 - <<-'EOF'
		import zipfile
		with zipfile.ZipFile("app.apk", "w") as apk:
		    for name, file in ("libfirst.so", "overloads"), ("libpacked.so", "libnames.so.1"):
		        member = zipfile.ZipInfo("lib/arm64-v8a/" + name)
		        start = apk.fp.tell() + 30 + len(member.filename)
		        member.extra = bytes(-start % 16384)
		        with open(file, "rb") as library:
		            apk.writestr(member, library.read())
		print(start + len(member.extra))
	EOF
	aarch64-linux-gnu-nm library.full | awk '$3 == "renamed" { print $1 }'
}

build_names()
(
	local cc=aarch64-linux-gnu-gcc from=$tests/names

	mkdir -p names symfs/share && ln -s ../../names symfs/share && cd names || exit
	echo 'V1 { global: ancient; versioned; local: *; }; V2 { current; versioned; } V1;' >versions
	$cc -O2 -g -shared -fPIC -Wl,-soname,libnames.so.1,--version-script=versions -o library.full \
		"$from/library.c" &&
		aarch64-linux-gnu-strip -o libnames-1.2.so library.full &&
		ln -s libnames-1.2.so libnames.so.1 && ln -s libnames.so.1 libother.so &&
		$cc -O2 -g -march=armv8-a -mno-outline-atomics -o named "$from/named.c" libnames.so.1 &&
		$cc -O1 -g -o overloads "$from/overloads.cc" &&
		build_covered . $cc -g && build_apk >packed.at
)

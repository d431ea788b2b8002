#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each static checker fails on a fault planted for it, in a checkout made here.
#
# test:
# shellcheck disable=SC2016 # the planted script
set -u
cd "$(dirname "$0")/../../.." || exit
. tools/tests/selftests/tap.sh

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
cp -r --parents .clang-tidy tools/tests/{lint,lib} tools/board/{lib,config} tools/tests/selftests/tap.sh "$tmp"
cd "$tmp" || exit
mkdir drivers include tools/planted
echo 'obj-m := drivers/planted.o' >Kbuild

# plant STATEMENT: lint a module that is right but for STATEMENT.
plant()
{
	sed "s/^> /\t/" >drivers/planted.c <<-EOF
		// SPDX-License-Identifier: GPL-2.0-only
		#include <linux/module.h>

		static int __init planted_init(void)
		{
		> $1

		> return 0;
		}
		module_init(planted_init);

		MODULE_DESCRIPTION("A planted fault");
		MODULE_LICENSE("GPL");
	EOF
	output=$(tools/tests/lint drivers tools/planted)
	failed="$?: $(sed -n 's/^not ok [0-9]* - //p' <<<"$output" | paste -sd,)"
}

plant 'pr_info("fine\n");'
tap_is "a sound module passes" "$failed" "0: "

plant 'pr_info("%d\n", 1+1);'
tap_is "checkpatch --strict alone fails on spacing" "$failed" "1: checkpatch"

plant '__le32 word = 1; pr_info("%x\n", word);'
tap_like "sparse fails on byte order with both kernels" "$failed" \
	"^1: (checkpatch,)?sparse with the lts kernel,sparse with the latest kernel$"
tap_is "and says so for each" "$(grep -c 'planted.c.*different base types' <<<"$output")" 2

printf '// SPDX-License-Identifier: GPL-2.0-only\nint main(void)\n{\n\tint *p = 0;\n\n\treturn *p;\n}\n' \
	>tools/planted/null.c
printf '#!/bin/sh\nrm $1\n' >tools/planted/script
plant 'int unread; unread = 1;'
tap_like "W=1 fails on an unread variable with both kernels" "$failed" \
	"W=1 with the lts kernel,.*W=1 with the latest kernel"
tap_like "and says so" "$output" "unused-but-set-variable"
tap_like "clang-tidy fails on a null pointer" "$output" "not ok . - clang-tidy.*NullDereference"
tap_like "shellcheck fails on a missing quote" "$output" "not ok . - shellcheck.*SC2086"
tap_done

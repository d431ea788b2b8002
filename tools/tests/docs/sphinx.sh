#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The manual builds without a warning.
#
# test:
cd "$(dirname "$0")/../../.." || exit
# shellcheck source=tools/tests/selftests/tap.sh
. tools/tests/selftests/tap.sh

# Sphinx warns only of the pages that it reads anew.
rm -rf build/html
tap_check "make docs" make -s docs
tap_done

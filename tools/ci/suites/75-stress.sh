#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A short version of each stress test.
exec "$(dirname "$0")/../stress"

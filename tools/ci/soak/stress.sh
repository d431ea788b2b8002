#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The stress tests, with their full figures.
exec "$(dirname "$0")/../stress" FULL=1

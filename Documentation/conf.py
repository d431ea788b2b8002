# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx settings for the manual."""

project: str = "coresight-etm-perf"
author: str = "The coresight-etm-perf authors"
highlight_language: str = "none"
html_show_copyright: bool = False
nitpicky: bool = True

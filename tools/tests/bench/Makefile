# SPDX-License-Identifier: GPL-2.0-only
# The benchmarks are scripts, and use the selftests installed beside them.

PREFIX ?= /usr/local

all clean:

install:
	install -D -m 755 -t $(DESTDIR)$(PREFIX)/libexec/csperf/bench masked.sh recording.sh timed.sh

.PHONY: all clean install

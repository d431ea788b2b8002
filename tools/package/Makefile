# SPDX-License-Identifier: GPL-2.0-only
# Installs the rule that keeps the in-tree CoreSight drivers from loading.

PREFIX ?= /usr/local

# modprobe reads no other prefix.
MODPROBE_DIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),$(PREFIX:/=)/lib,/etc)/modprobe.d

all:

install:
	install -D -m 644 -t $(DESTDIR)$(MODPROBE_DIR) coresight-etm-perf.conf

.PHONY: all install

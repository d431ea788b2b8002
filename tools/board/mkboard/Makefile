# SPDX-License-Identifier: GPL-2.0-only
# The maker of the virtual board's device trees. Needs libfdt.

O ?= .
CFLAGS ?= -O2 -g

$(O)/mkboard: $(wildcard *.c *.h) Makefile
	@mkdir -p $(O)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-o $@ $(filter %.c,$^) -lfdt

clean:
	$(RM) $(O)/mkboard

.PHONY: clean

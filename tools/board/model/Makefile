# SPDX-License-Identifier: GPL-2.0-only
# The CoreSight model, as a plugin for QEMU 11.1. QEMU_INCLUDE holds qemu-plugin.h.

O ?= .
CFLAGS ?= -O2 -g
QEMU_INCLUDE ?= /usr/include

# The hot path runs through several files, hence link-time optimisation.
flags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -fPIC -flto \
	 -fvisibility=hidden -pthread -I. -isystem $(QEMU_INCLUDE) \
	 $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))

$(O)/libcsmodel.so: $(wildcard *.[ch] */*.[ch]) Makefile
	@mkdir -p $(O)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.c,$^) \
		-lfdt $(shell pkg-config --libs glib-2.0)

clean:
	$(RM) $(O)/libcsmodel.so

.PHONY: clean

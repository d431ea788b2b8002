# SPDX-License-Identifier: GPL-2.0-only
# The stress tests run on arm64, and link with OpenCSD to check what they record.

O ?= ../../../../build/selftests/stress
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

out := $(abspath $(O))
dest := $(DESTDIR)$(PREFIX)/libexec/csperf/selftests/stress

# Binding at once keeps the dynamic linker out of the recordings.
$(out)/stress: $(wildcard *.[ch] ../lib/cs_event.[ch])
	mkdir -p $(out)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -I../lib -I../../../../include/uapi \
		$(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,-z,now -o $@ $(filter %.c,$^) \
		-lopencsd_c_api -lopencsd

install: $(out)/stress
	install -D -m 644 -t $(dest)/lib lib/*.sh
	install -m 755 $< *.sh $(dest)

clean:
	rm -f $(out)/stress

.PHONY: install clean

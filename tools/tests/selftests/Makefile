# SPDX-License-Identifier: GPL-2.0-only
# The selftests run on arm64: build there, or set CC to a cross compiler.

O ?= ../../../build/selftests
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

out := $(abspath $(O))
dest := $(DESTDIR)$(PREFIX)/libexec/csperf/selftests
compile = $(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -I../../../include/uapi \
	  $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %/macros.S,$(filter %.c %.S,$^))

workload := $(addprefix workload/,workload.c counted.h counted.S macros.S)
helpers := $(patsubst helpers/%.c,$(out)/%,$(wildcard helpers/*.c))
programs := $(out)/workload $(out)/workload-static $(helpers)
scripts := $(wildcard *.sh)
descend = $(MAKE) -C stress O=$(out)/stress $(1)

all: $(programs)
	+$(call descend)

$(out):
	mkdir -p $@

$(out)/libspin.so: workload/libspin.S workload/macros.S | $(out)
	$(compile) -shared -Wl,-soname,libspin.so

$(out)/workload: $(workload) $(out)/libspin.so
	$(compile) -fPIE -pie -pthread $(out)/libspin.so -Wl,-rpath,'$$ORIGIN'

$(out)/workload-static: $(workload) workload/libspin.S | $(out)
	$(compile) -static -pthread

$(helpers): $(out)/%: helpers/%.c lib/cs_event.c lib/cs_event.h | $(out)
	$(compile) -Ilib

install: all
	install -D -m 644 -t $(dest)/lib lib/*.sh lib/*.txt
	install -m 755 $(programs) $(dest)
	install -m 644 $(out)/libspin.so $(dest)
	for script in $(scripts); do \
		install -m $$(test -x $$script && echo 755 || echo 644) $$script $(dest) || exit; \
	done
	+$(call descend,install)

clean:
	rm -f $(programs) $(out)/libspin.so
	+$(call descend,clean)

.PHONY: all install clean

# SPDX-License-Identifier: GPL-2.0-only
# Needs the headers of libelf, libdw, libzstd, liblzma, libiberty and Capstone.

O ?= ../../build/cstrace
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

out := $(abspath $(O))
flags := -std=gnu11 -D_GNU_SOURCE -pthread -Wall -Wextra -Wno-unused-parameter -I. -I../../include/uapi
libs := -ldw -lelf -lzstd -llzma -liberty -lcapstone
# Each part includes only from those before it.
parts := perfdata trace program input flow threads report report/annotate report/calls report/last report/export machine blackbox
sources := $(filter-out main.c,$(wildcard *.c $(parts:=/*.c)))
objects := $(sources:%.c=$(out)/%.o)
link = $(CC) $(flags) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c %.o,$^)

all: $(out)/cstrace

$(out)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(objects:.o=.d) $(out)/main.d

changelog := ../../debian/changelog
$(out)/options.o: flags += -DVERSION='"$(shell sed -n '1s/.*(\(.*\)).*/\1/p' $(changelog))"'
$(out)/options.o: $(changelog)

$(out)/cstrace: $(out)/main.o $(objects)
	$(link) $(libs)

# Programs for the tests. Fuzzers need clang, with -fsanitize=fuzzer-no-link in CFLAGS.
$(out)/oracle: libs += -lopencsd_c_api
$(out)/oracle: ../tests/cstrace/oracle-packets.c
$(out)/fuzz $(out)/fuzz-parsers: LDFLAGS += -fsanitize=fuzzer
$(out)/%: ../tests/cstrace/%.c $(objects)
	$(link) $(libs)

install: all
	install -D -m 755 $(out)/cstrace $(DESTDIR)$(PREFIX)/bin/cstrace
	install -D -m 644 cstrace.1 $(DESTDIR)$(PREFIX)/share/man/man1/cstrace.1
	install -D -m 644 completion.bash \
		$(DESTDIR)$(PREFIX)/share/bash-completion/completions/cstrace
	install -d $(DESTDIR)$(PREFIX)/lib/systemd/system
	sed 's|@BINDIR@|$(PREFIX)/bin|' cstrace-blackbox.service \
		>$(DESTDIR)$(PREFIX)/lib/systemd/system/cstrace-blackbox.service

clean:
	rm -rf $(addprefix $(out)/,$(parts))
	rm -f $(out)/cstrace $(out)/*.[od] $(patsubst ../tests/cstrace/%.c,$(out)/%,$(wildcard ../tests/cstrace/*.c))

.PHONY: all install clean

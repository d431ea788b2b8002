# SPDX-License-Identifier: GPL-2.0-only
# The model's tests, which need no QEMU. Needs OpenCSD.

O ?= .
CFLAGS ?= -g -fsanitize=address,undefined -fno-sanitize-recover=all

model := $(filter-out ../../board/model/qemu/% %/devicetree.c,$(wildcard ../../board/model/*.c ../../board/model/*/*.c))

$(O)/model-test: $(wildcard *.c *.h ../../board/model/*.h ../../board/model/*/*.h) $(model) Makefile
	@mkdir -p $(O)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -pthread -I../../board/model $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-o $@ $(filter %.c,$^) -lopencsd_c_api -lopencsd

clean:
	$(RM) $(O)/model-test

.PHONY: clean

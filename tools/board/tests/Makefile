# SPDX-License-Identifier: GPL-2.0-only
# The model's tests, which need no QEMU. Needs OpenCSD.

O ?= .
CFLAGS ?= -g -fsanitize=address,undefined -fno-sanitize-recover=all

model := $(filter-out ../model/qemu/% %/devicetree.c,$(wildcard ../model/*.c ../model/*/*.c))

$(O)/model-test: $(wildcard *.c *.h ../model/*.h ../model/*/*.h) $(model) Makefile
	@mkdir -p $(O)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -pthread -I../model $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-o $@ $(filter %.c,$^) -lopencsd_c_api -lopencsd

clean:
	$(RM) $(O)/model-test

.PHONY: clean

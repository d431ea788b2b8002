# SPDX-License-Identifier: GPL-2.0-only
# Entry points. Kbuild says what the modules are made of.

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local

kbuild = $(MAKE) -C $(KDIR) M=$(CURDIR)
release = $(shell cut -d'"' -f2 $(KDIR)/include/generated/utsrelease.h)
tools := cstrace tests/selftests package

modules: ## build the modules against the kernel headers in KDIR (the default)
	@tools/package/check-kernel $(KDIR)
	$(kbuild) modules

# kbuild skips depmod without a System.map, which Debian's headers lack.
modules_install: ## install them, below DESTDIR if set
	$(kbuild) $(if $(DESTDIR),INSTALL_MOD_PATH=$(abspath $(DESTDIR))) modules_install
	$(if $(DESTDIR),,PATH=$$PATH:/sbin depmod $(release))

install: $(tools:%=install-%) ## build and install the tools (PREFIX, DESTDIR)

install-selftests: install-tests/selftests ;

$(tools:%=install-%): install-%:
	@mkdir -p build/native/$*
	$(MAKE) -C tools/$* O=$(CURDIR)/build/native/$* PREFIX=$(PREFIX) \
		DESTDIR=$(abspath $(DESTDIR)) install

demo: ## set everything up, then record and decode on the virtual board
	@tools/board/demo

# The debug kernel builds on whatever CPU time the first suites leave.
test: ## set everything up and run all that CI runs
	@$(MAKE) --no-print-directory -j2 debug-kernel suites

suites: ## run the tests, or the files and directories in SUITES
	@tools/tests/run $(SUITES)

debug-kernel: ## build the kernel of 'csboard --kernel debug' and of KUnit
	@tools/board/toolchain path kernel-debug >/dev/null

kunit: ## run the KUnit suites
	@tools/tests/kunit

lint: ## run the static checkers, on PATHS if set
	@tools/tests/run lint -- $(PATHS)

selftests: ## run the selftests on the virtual board
	@tools/tests/run selftests

coverage: ## report the line coverage of drivers/
	@tools/tests/coverage

bench: ## measure speed and memory beside mainline's drivers and perf
	@tools/tests/run --tier bench $(SUITES)

soak: ## run the long tests
	@tools/tests/run --tier soak $(SUITES)

deb: ## build the Debian packages into build/deb
	@tools/package/mkdeb

docs: ## build the manual into build/html
	@tools/board/toolchain run sphinx-build -W -q Documentation build/html

clean: ## remove what was built, but keep the cache
	$(if $(wildcard Module.symvers),$(kbuild) clean)
	rm -rf build

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z_-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile

.PHONY: modules modules_install install demo test suites debug-kernel kunit lint \
	selftests coverage bench soak deb docs clean help

# Builds everything for 64-bit Arm and tests it under qemu-user. docs/development.md says what that needs.
#
#   AARCH64_ROOT=DIRECTORY   where the arm64 libraries are, as scripts/make-aarch64-root unpacks them

AARCH64_ROOT ?= $(BUILD)/aarch64-root
AARCH64_CC ?= aarch64-linux-gnu-gcc
AARCH64_AR ?= aarch64-linux-gnu-ar
AARCH64_QEMU ?= qemu-aarch64

AARCH64_BUILD := $(abspath $(BUILD)/aarch64)
AARCH64_SYSROOT = $(abspath $(AARCH64_ROOT))
AARCH64_LIBDIR = $(AARCH64_SYSROOT)/usr/lib/aarch64-linux-gnu
AARCH64_RUN = $(shell command -v $(AARCH64_QEMU)) -cpu neoverse-n1 -L $(AARCH64_SYSROOT)
AARCH64_UNIT_TESTS = $(UNIT_TESTS:$(BUILD)/%=$(AARCH64_BUILD)/%)
AARCH64_PKG_CONFIG = env PKG_CONFIG_PATH= PKG_CONFIG_SYSROOT_DIR=$(AARCH64_SYSROOT) \
    PKG_CONFIG_LIBDIR=$(AARCH64_LIBDIR)/pkgconfig:$(AARCH64_SYSROOT)/usr/share/pkgconfig $(PKG_CONFIG)
AARCH64_MAKE_FLAGS = BUILD=$(AARCH64_BUILD) SANITIZE= CFLAGS=-O1 AR=$(AARCH64_AR) \
    CC='$(AARCH64_CC) --sysroot=$(AARCH64_SYSROOT)' PKG_CONFIG='$(AARCH64_PKG_CONFIG)'

AARCH64_MISSING = $(strip \
    $(foreach tool,$(lastword $(AARCH64_CC)) $(AARCH64_QEMU),$(if $(shell command -v $(tool)),,$(tool))) \
    $(if $(wildcard $(AARCH64_LIBDIR)/pkgconfig/libzstd.pc),,$(AARCH64_ROOT)))
AARCH64_SKIP = echo "$@ is skipped for want of: $(AARCH64_MISSING). See docs/development.md."

# A build directory whose programs start the Arm ones under qemu, so that any test can be pointed at it.
# They pass on the name that they were called by, since the plug-in knows EAR's daemons by theirs.
AARCH64_EMULATED := $(AARCH64_BUILD)/emulated
AARCH64_STARTERS := $(AARCH64_EMULATED)/bin/earviz-replay $(AARCH64_EMULATED)/tests/earviz-host

$(AARCH64_STARTERS): $(AARCH64_EMULATED)/%: FORCE
	@mkdir -p $(@D)
	@ln -sfn ../lib $(AARCH64_EMULATED)/lib
	@printf '#!/bin/sh\nexec %s -0 "$$0" %s "$$@"\n' '$(AARCH64_RUN)' '$(AARCH64_BUILD)/$*' >$@
	@chmod +x $@

.PHONY: test-aarch64 test-aarch64-plugin aarch64-all aarch64-plugin
test-aarch64: ## build for Arm; run the unit tests and move timelines both ways under qemu
	+@$(if $(AARCH64_MISSING),$(AARCH64_SKIP),$(MAKE) aarch64-all)

test-aarch64-plugin: ## the quick part of that: record on Arm, and read the timelines here
	+@$(if $(AARCH64_MISSING),$(AARCH64_SKIP),$(MAKE) aarch64-plugin)

aarch64-all: all host $(AARCH64_STARTERS)
	$(MAKE) $(AARCH64_MAKE_FLAGS) host $(AARCH64_BUILD)/bin/earviz-replay $(AARCH64_UNIT_TESTS)
	@failed=0; for test in $(AARCH64_UNIT_TESTS); do $(AARCH64_RUN) $$test || failed=1; done; exit $$failed
	EARVIZ_AARCH64=$(AARCH64_EMULATED) $(PYTEST) tests/aarch64

aarch64-plugin: all host $(AARCH64_STARTERS)
	$(MAKE) $(AARCH64_MAKE_FLAGS) host
	EARVIZ_AARCH64=$(AARCH64_EMULATED) $(PYTEST) tests/aarch64/test_arm_recording.py

# `make` builds earviz-replay and earviz.so; `make help` lists the other targets. Each has a file in mk/.
#
#   WERROR=1                     warnings are errors
#   SANITIZE=address,undefined   build with these sanitizers, in a directory of their own

-include local.mk

comma := ,
VERSION := $(shell sed -n 's/.*EARVIZ_VERSION "\(.*\)"/\1/p' common/version.h)
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
PKG_CONFIG ?= pkg-config
CFLAGS ?= $(if $(SANITIZE),-O1 -g,-O2 -g)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
            -Wundef -Wno-psabi $(if $(WERROR),-Werror)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
# Without contraction, every machine rounds alike and gives the same bytes out.
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -ffp-contract=off -fno-math-errno
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS)

# The flags of pkg-config's packages. Their headers count as the system's, so they raise no warnings.
package_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null))
package_libs = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)

COMMON_SOURCES := $(wildcard common/*.c)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all clean help FORCE
all: ## build earviz-replay and earviz.so

# The others use what this one defines.
include mk/replay.mk
include $(filter-out mk/replay.mk,$(sort $(wildcard mk/*.mk)))

clean: ## remove what was built
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile mk/*.mk | sort | expand -t 18

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

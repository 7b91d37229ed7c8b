# Installing, and the release archive. Nothing installed holds PREFIX, so the tree can be moved.

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)

MAN_PAGES := $(patsubst docs/man/%.in,$(BUILD)/man/%,$(wildcard docs/man/*.in))
MANUAL := README.md $(wildcard docs/*.md docs/images/*) common/metrics.def replay/model/keys.def \
    config/grafana/earviz.json

$(BUILD)/man/%: docs/man/%.in scripts/make-man $(REPLAY)
	@mkdir -p $(@D)
	sh scripts/make-man $< $(REPLAY) $(VERSION) > $@

# Each entry is MODE:SOURCE:DESTINATION, or link:TARGET:DESTINATION.
INSTALLED_PLUGIN := 755:$(BUILD)/lib/earviz.so:lib/earviz.so \
                    644:modulefiles/eas-tools.lua:share/modulefiles/eas-tools.lua \
                    644:modulefiles/eas-tools.tcl:share/modulefiles-tcl/eas-tools
INSTALLED := $(INSTALLED_PLUGIN) \
    755:$(REPLAY):bin/earviz-replay $(INCUMBENT_NAMES:%=link:earviz-replay:bin/%) \
    755:markers/earviz-mark:bin/earviz-mark 644:markers/earviz_mark.h:include/earviz_mark.h \
    644:markers/earviz_mark.py:share/earviz/python/earviz_mark.py \
    755:scripts/earviz-fleet:bin/earviz-fleet \
    755:kit/earviz-job-end:bin/earviz-job-end 755:kit/earviz-retire:bin/earviz-retire \
    644:scripts/earviz-replay.bash:share/bash-completion/completions/earviz-replay \
    $(INCUMBENT_NAMES:%=link:earviz-replay:share/bash-completion/completions/%) \
    $(foreach page,$(MAN_PAGES),644:$(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
    $(INCUMBENT_NAMES:%=link:earviz-replay.1:share/man/man1/%.1) \
    $(foreach page,$(MANUAL),644:$(page):share/doc/earviz/$(page))

# `install` replaces a file instead of rewriting it, so running jobs keep the plug-in that they loaded.
define install_entries
	@set -e; umask 022; for entry in $(1); do \
	    mode=$${entry%%:*}; entry=$${entry#*:}; to="$(ROOT)/$${entry#*:}"; mkdir -p "$${to%/*}"; \
	    if [ $$mode = link ]; then ln -sf "$${entry%%:*}" "$$to"; else install -m $$mode "$${entry%%:*}" "$$to"; fi; \
	done
endef

.PHONY: install install-plugin uninstall dist
all: $(MAN_PAGES)

install: all ## install under PREFIX, within DESTDIR
	$(call install_entries,$(INSTALLED))
	@echo "Installed in $(ROOT). Users need: module use $(PREFIX)/share/modulefiles; module load eas-tools"

install-plugin: plugin ## install only earviz.so and the module
	$(call install_entries,$(INSTALLED_PLUGIN))

uninstall: ## remove what install put there
	@for entry in $(INSTALLED); do rm -f "$(ROOT)/$${entry##*:}"; done
	@[ ! -d "$(ROOT)/share/doc/earviz" ] || find "$(ROOT)/share/doc/earviz" -depth -type d -empty -delete

DIST_NAME := earviz-$(VERSION)
DIST_CONTENT := Makefile README.md package.json package-lock.json pyproject.toml \
                .ci .clang-format .clang-tidy .prettierrc eslint.config.js tsconfig.json \
                common config docs kit markers mk modulefiles plugin replay scripts tests web $(PAGE_LIBRARIES)

dist: ## make the source archive, which builds without network, git or Node.js
	@$(if $(MISSING_PAGE_LIBRARIES),echo "The archive must hold uPlot and d3: run 'npm ci --omit=dev' first." >&2; exit 1)
	@mkdir -p $(BUILD)
	tar -czhf $(BUILD)/$(DIST_NAME).tar.gz --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX \
	    --exclude=__pycache__ --transform='s|^|$(DIST_NAME)/|' $(DIST_CONTENT)

# earviz-replay. All but main goes into an archive, which tests link as well.

REPLAY_PACKAGES := libzstd zlib libcjson libpcre2-8 cairo libpq libmicrohttpd yaml-0.1
REPLAY_CFLAGS := -pthread $(call package_cflags,$(REPLAY_PACKAGES))
REPLAY_LIBS := -Wl,--as-needed $(call package_libs,$(REPLAY_PACKAGES)) -pthread -lm -ldl

REPLAY := $(BUILD)/bin/earviz-replay
REPLAY_ARCHIVE := $(BUILD)/obj/libreplay.a
REPLAY_SOURCES := $(COMMON_SOURCES) $(filter-out replay/cli/main.c,$(sort $(shell find replay -name '*.c')))
REPLAY_OBJECTS := $(REPLAY_SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/assets.o

INCUMBENT_NAMES := ear-job-visualizer ear-job-analytics

all: $(REPLAY) $(INCUMBENT_NAMES:%=$(BUILD)/bin/%)

.PHONY: replay-libraries
replay-libraries:
	@missing=; for package in $(REPLAY_PACKAGES); do \
	    $(PKG_CONFIG) --exists $$package || missing="$$missing $$package"; done; \
	if [ -n "$$missing" ]; then \
	    echo "pkg-config does not find:$$missing. Run scripts/setup, or see docs/administration.md." >&2; \
	    echo "'make plugin' builds earviz.so without them." >&2; exit 1; fi

$(BUILD)/obj/%.o: %.c | replay-libraries
	@mkdir -p $(@D)
	$(COMPILE) $(REPLAY_CFLAGS) -c $< -o $@

$(REPLAY_ARCHIVE): $(REPLAY_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(REPLAY): $(BUILD)/obj/replay/cli/main.o $(REPLAY_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(REPLAY_LIBS) -o $@

$(INCUMBENT_NAMES:%=$(BUILD)/bin/%): | $(REPLAY)
	ln -sf earviz-replay $@

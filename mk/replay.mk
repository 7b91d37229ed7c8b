# earviz-replay. All but main goes into an archive, which tests link as well.

REPLAY_PACKAGES := libzstd zlib libcjson libpcre2-8 cairo libmicrohttpd yaml-0.1

# The databases' client libraries are loaded at run time, so the build needs only their headers, and may lack them.
DATABASE_PACKAGES ?= libpq libmariadb
DATABASES_FOUND := $(foreach package,$(DATABASE_PACKAGES),$(shell $(PKG_CONFIG) --exists $(package) 2>/dev/null && echo $(package)))
client_directory = $(if $(filter $(1),$(DATABASES_FOUND)),-D$(2)=\"$(shell $(PKG_CONFIG) --variable=libdir $(1))\")

REPLAY_CFLAGS := -pthread $(call package_cflags,$(REPLAY_PACKAGES) $(DATABASES_FOUND)) \
    $(call client_directory,libpq,LIBPQ_DIRECTORY) $(call client_directory,libmariadb,LIBMARIADB_DIRECTORY)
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

# Its name changes when a client library is installed or removed, and the drivers are then compiled again.
DATABASES_STAMP := $(BUILD)/obj/databases$(subst $() ,,$(addprefix -,$(DATABASES_FOUND)))
$(DATABASES_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/databases* && : >$@
	@for package in $(filter-out $(DATABASES_FOUND),libpq libmariadb); do \
	    echo "Building without $$package: that database server is reached only through eacct." >&2; done
$(addprefix $(BUILD)/obj/replay/source/database/driver/,postgres.o mariadb.o): $(DATABASES_STAMP)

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

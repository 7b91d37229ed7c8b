# earviz.so, which needs only a compiler and zstd, and the host that stands in for EARL in tests.
#
#   ZSTD_LIBS=...   how to link zstd; by default libzstd.a where that works, else the shared library

PLUGIN := $(BUILD)/lib/earviz.so
PLUGIN_OBJECTS := $(patsubst %.c,$(BUILD)/obj/pic/%.o,$(COMMON_SOURCES) $(sort $(wildcard plugin/*.c)))

# Symbols are bound at load, since the lazy resolver needs much stack and a signal handler may have little.
PLUGIN_LINK = $(LINK) -shared $(PLUGIN_OBJECTS) -Wl,--version-script=plugin/exports.map,--exclude-libs,ALL \
              -Wl,--gc-sections,-z,now,-z,relro,-z,nodelete,-z,noexecstack,--as-needed \
              $(if $(SANITIZE),,-Wl$(comma)-z$(comma)defs) -o $@

# A libzstd.a built for threads refers to their functions, which are not in libc before glibc 2.34.
PLUGIN_LIBS := -lpthread -ldl -lm

.PHONY: plugin host
all: plugin
plugin: $(PLUGIN) ## build earviz.so alone, which needs only a compiler and zstd

$(BUILD)/obj/pic/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -c $< -o $@

# EARL refuses a plug-in that has no execute bit.
$(PLUGIN): $(PLUGIN_OBJECTS) plugin/exports.map
	@mkdir -p $(@D)
ifdef ZSTD_LIBS
	$(PLUGIN_LINK) $(ZSTD_LIBS) $(PLUGIN_LIBS)
else
	$(PLUGIN_LINK) -l:libzstd.a $(PLUGIN_LIBS) 2>/dev/null || { $(PLUGIN_LINK) -lzstd $(PLUGIN_LIBS) && \
	    echo "No usable libzstd.a: earviz.so needs libzstd.so.1 on the compute nodes." >&2; }
endif
	chmod 0755 $@

HOST := $(BUILD)/tests/earviz-host
HOST_OBJECTS := $(patsubst %.c,$(BUILD)/obj/pic/%.o,$(COMMON_SOURCES) plugin/layout.c $(wildcard tests/host/*.c))

$(BUILD)/obj/pic/tests/host/system.o: override CPPFLAGS += $(if $(SANITIZE),-DHOST_SANITIZED)

test-programs: host
host: $(HOST) $(PLUGIN) ## build earviz-host, which calls a plug-in as EARL does

# EAR's own plug-ins expect their host to have loaded libm.
$(HOST): $(HOST_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -rdynamic $^ $(or $(ZSTD_LIBS),-lzstd) -pthread -ldl -lrt -Wl,-z,now,--no-as-needed -lm -o $@

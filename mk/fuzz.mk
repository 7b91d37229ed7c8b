# libFuzzer targets, one for each tests/fuzz/fuzz_*.c. They need clang, and are built in a directory of their own.

FUZZ_SECONDS ?= 600
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(sort $(wildcard tests/fuzz/fuzz_*.c)))
FUZZERS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz_%)
FUZZ_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))

$(FUZZERS): $(BUILD)/tests/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(FUZZ_SUPPORT) $(REPLAY_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $^ $(REPLAY_LIBS) -o $@

.PHONY: fuzzers fuzz
fuzzers:
	$(MAKE) CC=clang SANITIZE=address,undefined,fuzzer-no-link BUILD=$(FUZZ_BUILD) \
	    $(FUZZ_NAMES:%=$(FUZZ_BUILD)/tests/fuzz_%)

fuzz: $(FUZZ_NAMES:%=fuzz-%) ## fuzz each parser for FUZZ_SECONDS; fuzz-NAME runs one

# What a run discovers goes to the first directory, and the second holds its seeds.
$(FUZZ_NAMES:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/tests/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=16384 -verbosity=0 \
	    -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*)

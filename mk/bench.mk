# The benchmarks, which docs/performance.md explains.
#
#   ROWS="trace plugin"   only these
#   ROWS=all              also those that take minutes each
#   SCALE=quick           small inputs, for trying it out

METER := $(BUILD)/tests/meter
BARE_SUM := $(BUILD)/tests/bare-sum

$(METER): $(BUILD)/obj/scripts/bench/meter.o
	@mkdir -p $(@D)
	$(LINK) $^ -o $@

$(BARE_SUM): $(BUILD)/obj/scripts/bench/bare_sum.o $(COMMON_SOURCES:%.c=$(BUILD)/obj/%.o)
	@mkdir -p $(@D)
	$(LINK) $^ $(call package_libs,libzstd) -lm -o $@

.PHONY: bench
test-programs: $(METER) $(BARE_SUM)
bench: all host $(METER) $(BARE_SUM) ## measure speed, memory and size beside the peers: see docs/performance.md
	@$(PYTHON) scripts/bench/bench.py --build $(BUILD) --scale $(or $(SCALE),full) $(ROWS)

# The benchmarks, which docs/performance.md explains.
#
#   ROWS="trace plugin"   only these
#   SCALE=quick           small inputs, for trying it out

METER := $(BUILD)/tests/meter

$(METER): $(BUILD)/obj/scripts/bench/meter.o
	@mkdir -p $(@D)
	$(LINK) $^ -o $@

.PHONY: bench
test-programs: $(METER)
bench: all host $(METER) ## measure speed, memory and size beside the peers: see docs/performance.md
	@$(PYTHON) scripts/bench/bench.py --build $(BUILD) --scale $(or $(SCALE),full) $(ROWS)

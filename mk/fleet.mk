# The job-array script stands beside earviz-replay, which is where it looks for it.

all: $(BUILD)/bin/earviz-fleet

$(BUILD)/bin/earviz-fleet: scripts/earviz-fleet
	install -D -m 0755 $< $@

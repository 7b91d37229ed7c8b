# The files embedded in earviz-replay: the configuration, Paraver's views, the pages and their libraries.

# npm fetches these; a release archive has them already.
PAGE_LIBRARIES := node_modules/uplot/dist/uPlot.iife.min.js node_modules/uplot/dist/uPlot.min.css \
                  node_modules/uplot/LICENSE node_modules/d3/dist/d3.min.js node_modules/d3/LICENSE
MISSING_PAGE_LIBRARIES := $(filter-out $(wildcard $(PAGE_LIBRARIES)),$(PAGE_LIBRARIES))
ASSETS := $(sort $(shell find config $(wildcard web) -type f ! -name '*.d.ts' ! -path 'config/grafana/*') \
                 $(wildcard $(PAGE_LIBRARIES)))

# Rewritten only when the list changes, so that a new or deleted file counts as a change.
$(BUILD)/obj/assets.c: FORCE
	@mkdir -p $(@D)
	@sh scripts/embed $(ASSETS) | cmp -s - $@ || sh scripts/embed $(ASSETS) > $@

# A compiler cache cannot see the files that the assembler includes.
$(BUILD)/obj/assets.o: $(BUILD)/obj/assets.c $(ASSETS)
	CCACHE_DISABLE=1 $(COMPILE) -c $< -o $@

.PHONY: page-libraries-notice
all: page-libraries-notice
page-libraries-notice: $(REPLAY)
	@$(if $(MISSING_PAGE_LIBRARIES),echo "Built without the HTML pages: uPlot and d3 are missing." \
	    "Run 'npm ci --omit=dev' or scripts/setup and then make again." >&2,:)

# The markers of regions, laid out in the build as they are installed, so that the module finds them in both.

MARKERS := $(BUILD)/bin/earviz-mark $(BUILD)/include/earviz_mark.h $(BUILD)/share/earviz/python/earviz_mark.py

all: $(MARKERS)

$(BUILD)/bin/earviz-mark: markers/earviz-mark
	install -D -m 755 $< $@

$(BUILD)/include/earviz_mark.h: markers/earviz_mark.h
	install -D -m 644 $< $@

$(BUILD)/share/earviz/python/earviz_mark.py: markers/earviz_mark.py
	install -D -m 644 $< $@

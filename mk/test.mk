# The tests. tests/unit holds a cmocka program for each module; the other folders are run by pytest.

PYTHON ?= $(shell for python in python3 /usr/bin/python3; do \
              $$python -c 'import pytest, xdist' 2>/dev/null && echo $$python && exit; done; echo python3)
PYTEST = EARVIZ_BUILD=$(abspath $(BUILD)) EARVIZ_SANITIZE=$(SANITIZE) $(PYTHON) -m pytest $(PYTEST_FLAGS)
PYTEST_FLAGS ?= -n auto --maxprocesses 4

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/unit/%,$(sort $(wildcard tests/unit/*/test_*.c)))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/*.c))

$(UNIT_TESTS): $(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(REPLAY_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(REPLAY_ARCHIVE) $(REPLAY_LIBS) $(call package_libs,cmocka) -o $@

.PHONY: test test-programs test-unit test-cli test-compatibility test-system test-sanitized conformance
test-programs: all

test-unit: $(UNIT_TESTS) ## run the unit tests
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

test-cli: test-programs ## run the tests of the command and the plug-in
	$(PYTEST) tests/cli

test-compatibility: test-programs ## check that every released name still works
	$(PYTEST) tests/compatibility

test-system: test-programs ## run the tests with a browser, Lmod, Slurm and installed copies
	$(PYTEST) tests/system

test-sanitized: ## run the unit and command tests under ASan and UBSan
	$(MAKE) SANITIZE=address,undefined BUILD=$(BUILD)/address-undefined test-unit
	$(MAKE) SANITIZE=address,undefined BUILD=$(BUILD)/address-undefined test-cli

test: test-programs $(UNIT_TESTS) ## run all the tests that need no outside data
	$(MAKE) test-unit
	$(PYTEST) tests/cli tests/compatibility tests/system
	$(MAKE) test-sanitized

conformance: test-programs ## check against reference data and installed peers: see docs/development.md
	$(PYTEST) tests/conformance

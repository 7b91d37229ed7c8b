# A whole EAR site in namespaces, with a simulated meter: see docs/site-test.md.
#
#   SITE_RUN=DIR        where a run's results are kept
#   SCENARIOS=PATTERNS  run only the scenarios with such names

SITE_RUN ?= $(BUILD)/site/run
MPICC ?= mpicc
SITE_PROGRAMS := $(addprefix $(BUILD)/site/bin/,sim-load nvml.so \
                     $(if $(shell command -v $(MPICC)),sim-load-mpi))

$(BUILD)/site/bin/sim-load: tests/site/programs/load.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) $< -o $@

$(BUILD)/site/bin/sim-load-mpi: tests/site/programs/load.c
	@mkdir -p $(@D)
	$(MPICC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -DWITH_MPI $< -o $@

$(BUILD)/site/bin/nvml.so: tests/site/programs/nvml.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -shared -fPIC $< -o $@

.PHONY: site-programs site-test site-judge site-up
site-programs: $(SITE_PROGRAMS)

# There is one site, so its tests take no workers.
site-test site-judge: PYTEST_FLAGS = --tb=short

site-test: all ## run jobs on a whole EAR site, and set earviz's joules beside the meter's
	@rm -rf $(BUILD)/site/run
	$(PYTEST) tests/site --site-run=$(abspath $(SITE_RUN)) --scenarios='$(SCENARIOS)'

site-judge: all ## judge the run that is kept in SITE_RUN again
	$(PYTEST) tests/site --site-run=$(abspath $(SITE_RUN)) --judge-only

site-up: all ## start the site, and keep it up for commands of your own
	EARVIZ_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/site/up.py $(BUILD)/site/enter

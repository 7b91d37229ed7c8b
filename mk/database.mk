# The program through which tests see what the database sums up for the fleet view.

LIST_STEPS := $(BUILD)/tests/list-steps

test-programs: $(LIST_STEPS)

$(LIST_STEPS): $(BUILD)/obj/tests/tools/list_steps.o $(REPLAY_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(REPLAY_LIBS) -o $@

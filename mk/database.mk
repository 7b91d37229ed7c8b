# The program through which tests see how a period's jobs are divided into batches.

LIST_BATCHES := $(BUILD)/tests/list-batches

test-programs: $(LIST_BATCHES)

$(LIST_BATCHES): $(BUILD)/obj/tests/tools/list_batches.o $(REPLAY_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(REPLAY_LIBS) -o $@

# The formatters and linters, which scripts/lint runs.

.PHONY: lint format print-lint-flags
lint: ## check formatting, run the linters and check the layering
	scripts/lint

format: ## rewrite the files' format, then lint
	scripts/lint --fix

print-lint-flags:
	@echo $(LANGUAGE) $(WARNINGS) $(REPLAY_CFLAGS)

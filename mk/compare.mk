# Compares this build's outputs with those of another commit, as docs/development.md explains.
#
#   COMMIT=1153455     the commit; by default HEAD
#   CASES="demo/ svg"  only the cases whose names match

.PHONY: compare-outputs
compare-outputs: all host ## say where the outputs differ from those of COMMIT
	@scripts/compare-outputs --build $(BUILD) $(or $(COMMIT),HEAD) $(CASES)

# The lab's kind cluster. Options are variables here: `make cluster-up PGLAB_WORKERS=3`.

.PHONY: cluster-up cnpg-install client-image cluster-down test-kind

cluster-up: $(PGLAB)
	@$(PGLAB) kind up

cnpg-install: $(PGLAB)
	@$(PGLAB) kind install-cnpg

client-image: $(PGLAB)
	@$(PGLAB) kind client-image

cluster-down: $(PGLAB)
	@$(PGLAB) kind down

# Uses the lab's cluster if it is up; else makes a small one, and removes it again.
test-kind: $(PGLAB) $(BUILD)/tests/cluster/test_kind
	@$(RUN_TESTS) $(BUILD)/tests/cluster/test_kind

# make runs with -j, but these goals mean something only in the order in which they are typed.
ORDERED := cluster-up cnpg-install client-image cluster-down test-kind run check matrix
EARLIER :=
$(foreach goal,$(filter $(ORDERED),$(MAKECMDGOALS)),$(eval $(goal): | $(EARLIER))$(eval EARLIER := $(goal)))

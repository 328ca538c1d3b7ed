# `make validate` tests the lab against runs whose truth is known; LOAD=2 adds two busy loops.
# ARGS go to both matrices.

.PHONY: validate
validate: $(PGLAB)
	@scripts/install-packages scripts/packages/lab.txt scripts/packages/stack-pg_auto_failover.txt
	@exec scripts/validate --pglab $(PGLAB) --load "$${LOAD:-0}" $(ARGS)

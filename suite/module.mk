# `make suite` scores $PGURL, or else a scratch server; ARGS has further options.

.PHONY: suite
suite: $(PGLAB)
	@scripts/install-packages scripts/packages/suite.txt
	@$(PGLAB) suite $(ARGS)

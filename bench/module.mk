# `make bench` runs every benchmark, one at a time; BENCH=NAME runs one.

BENCH ?= $(filter-out harness,$(basename $(notdir $(wildcard bench/*.py))))

.PHONY: bench
bench: $(PGLAB) test-packages
	@for name in $(BENCH); do \
		PGLAB_BINARY="$(abspath $(PGLAB))" /usr/bin/python3 -B bench/$$name.py || exit; done

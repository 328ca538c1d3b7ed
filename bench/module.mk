# `make bench` runs every benchmark, one at a time; BENCH=NAME runs one, and gives it ARGS.

BENCH ?= $(filter-out harness,$(basename $(notdir $(wildcard bench/*.py))))

# A time.py would hide Python's own.
BENCH_time := skipping.py
BENCH_matrix := skipping.py matrix

.PHONY: bench
bench: $(PGLAB) test-packages
	@$(foreach name,$(BENCH),PGLAB_BINARY="$(abspath $(PGLAB))" \
		/usr/bin/python3 -B bench/$(or $(BENCH_$(name)),$(name).py) $(ARGS) &&) true

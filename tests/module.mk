# Each tests/**/test_*.c is one program. Those under tests/e2e/ start real servers.

TEST_SOURCES := $(sort $(shell find tests -name 'test_*.c'))
MORE_TESTS := $(patsubst %.c,$(BUILD)/%,$(filter tests/e2e/labs/more/%,$(TEST_SOURCES)))
E2E_TESTS := $(filter-out $(MORE_TESTS),$(patsubst %.c,$(BUILD)/%,$(filter tests/e2e/%,$(TEST_SOURCES))))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(filter-out tests/e2e/% tests/cluster/%,$(TEST_SOURCES)))
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
LINTED = $(shell find $(PRESENT) tests $(wildcard bench) -name '*.[ch]')
RUN_TESTS = PGLAB_BINARY="$(abspath $(PGLAB))" tests/run

$(BUILD)/libsupport.a: $(SUPPORT)
	@rm -f $@ && $(AR) rcsT $@ $^

$(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES)): %: %.o $(BUILD)/data.o $(BUILD)/libsupport.a $(BUILD)/libpglab.a
	@$(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LIBS)

# The manual's example must compile.
$(BUILD)/tests/e2e/test_manual: | $(BUILD)/docs/examples/unplug.o

.PHONY: test test-more test-all test-unit test-sanitized test-packages format lint
test-packages: build-packages
	@scripts/install-packages $(filter-out %/lint.txt,$(wildcard scripts/packages/*.txt))

test: test-packages $(PGLAB) $(UNIT_TESTS) $(E2E_TESTS)
	@$(RUN_TESTS) $(UNIT_TESTS) $(E2E_TESTS)

test-more: test-packages $(PGLAB) $(MORE_TESTS)
	@$(RUN_TESTS) $(MORE_TESTS)

test-all: test-packages $(PGLAB) $(UNIT_TESTS) $(E2E_TESTS) $(MORE_TESTS)
	@$(RUN_TESTS) --slow $(UNIT_TESTS) $(E2E_TESTS) $(MORE_TESTS)

test-unit: $(PGLAB) $(UNIT_TESTS)
	@$(RUN_TESTS) $(UNIT_TESTS)

test-sanitized:
	@$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' test-unit

# `make fuzz FUZZ=yaml` runs tests/fuzz/fuzz_yaml.c under libFuzzer; without FUZZ, each in turn.
FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 30
FUZZED := $(BUILD)/sanitized/fuzz

$(BUILD)/tests/fuzz/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/data.o $(BUILD)/libpglab.a
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

# One test replays the seeds of all of them.
$(BUILD)/tests/fuzz/fuzz_%.replay.o: $(BUILD)/tests/fuzz/fuzz_%.o
	@objcopy --redefine-sym LLVMFuzzerTestOneInput=fuzz_$* $< $@
$(BUILD)/tests/fuzz/test_replay: $(patsubst %.c,$(BUILD)/%.replay.o,$(wildcard tests/fuzz/fuzz_*.c))
$(BUILD)/tests/fuzz/test_replay: private LDFLAGS += -rdynamic

.PHONY: fuzz
fuzz: build-packages
	@scripts/install-packages scripts/packages/lint.txt
	@$(MAKE) BUILD=$(FUZZED) CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		$(FUZZ:%=$(FUZZED)/tests/fuzz/fuzz_%)
	@for name in $(FUZZ); do mkdir -p $(FUZZED)/corpus/$$name && \
		G_SLICE=always-malloc $(FUZZED)/tests/fuzz/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 \
			-print_final_stats=1 -artifact_prefix=$(FUZZED)/ $(FUZZED)/corpus/$$name \
			$$(ls -d tests/fuzz/seeds/$$name 2>/dev/null) || exit; done

format:
	clang-format -i $(LINTED)

lint: build-packages
	@scripts/install-packages scripts/packages/lint.txt
	@clang-format --dry-run --Werror $(LINTED)
	@scripts/check-includes
	@scripts/check-time
	@scripts/lint-python $(BUILD)
	@shellcheck $$(grep -rlE '^#!/bin/(ba)?sh|^# shellcheck shell' .ci scripts packaging)
	@$(MAKE) -k $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(LINTED)))

# The object stands for the source and the headers that it includes.
$(BUILD)/%.tidy: $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $*.c -- $(COMPILE_FLAGS) -Xclang -analyzer-config -Xclang mode=shallow \
		>$@ 2>&1 || { cat $@; false; }

tidy/%.c: $(BUILD)/%.tidy ;

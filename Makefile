# `make` builds build/pglab. Each folder may add targets in a module.mk of its own.

VERSION := 0.1.0
BUILD ?= build
PGLAB := $(BUILD)/pglab
FOLDERS := common history checker report site kube kind stacks nemesis workload suite oracle lab
LIBRARIES := gio-unix-2.0 jansson yaml-0.1 libpq libcurl libnl-route-3.0 libnetfilter_queue zlib openssl
# Those of RHEL 9 and Ubuntu 22.04; see common/older.h.
LEAST := 'gio-unix-2.0 >= 2.68' 'jansson >= 2.13' 'libpq >= 13' 'libcurl >= 7.76' 'openssl >= 3.0'

# A later compiler's new warning must not stop a user's build. STRICT= turns this off for tests too.
STRICT ?= $(filter test% lint tidy/% $(BUILD)/tests/%,$(MAKECMDGOALS))
export STRICT := $(if $(STRICT),1)
WARNINGS := -Wall -Wextra $(if $(STRICT),-Werror)
CFLAGS ?= -O2 -g $(if $(STRICT),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3)
# Expanded on first use, after the packages that pkg-config describes are installed.
LIB_CFLAGS = $(eval LIB_CFLAGS := $$(patsubst -I%,-isystem %,$$(shell pkg-config --cflags $(LIBRARIES))))$(LIB_CFLAGS)
LIBS = $(eval LIBS := $$(shell pkg-config --libs $(LIBRARIES)) -lm)$(LIBS)
COMPILE_FLAGS = -std=c11 -D_GNU_SOURCE -DPGLAB_VERSION='"$(VERSION)"' -I. $(LIB_CFLAGS) \
	-include common/older.h $(WARNINGS) $(CPPFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

PRESENT := $(wildcard $(FOLDERS))
# C files below a data/ folder are shipped or built apart, not linked in.
SOURCES := $(sort $(shell find $(PRESENT) -name '*.c' -not -path '*/data/*' -not -path lab/main.c))
# Shipped files are compiled into the binary, which therefore runs from anywhere.
DATA := $(sort $(shell find $(PRESENT) $(wildcard scenarios) -type f \
	\( -name '*.yaml' -o -path '*/data/*' \)))
# Shipped files that a module.mk builds; they are named without $(BUILD)/.
BUILT_DATA :=

-include $(wildcard */module.mk)

.PHONY: all clean build-packages
all: $(PGLAB)

build-packages:
	@scripts/check-libraries $(LIBRARIES) $(LEAST)

$(BUILD)/%.o: %.c | build-packages
	@$(if $(ANNOUNCED),,$(eval ANNOUNCED := yes)echo "Building in $(BUILD)/" >&2;) mkdir -p $(@D)
	@$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Rewritten only when the list changes, so that a removed file is noticed too.
$(BUILD)/data.xml: FORCE
	@mkdir -p $(@D)
	@{ echo '<gresources><gresource prefix="/pglab">'; \
	   $(foreach file,$(DATA) $(BUILT_DATA),echo '<file>$(file)</file>';) \
	   echo '</gresource></gresources>'; } >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/data.o: $(BUILD)/data.xml $(DATA) $(addprefix $(BUILD)/,$(BUILT_DATA)) | build-packages
	@glib-compile-resources --generate-source --sourcedir=. --sourcedir=$(BUILD) \
		--target=$(BUILD)/data.c $<
	@$(CC) $(LIB_CFLAGS) -c -o $@ $(BUILD)/data.c

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

$(PGLAB): $(BUILD)/lab/main.o $(OBJECTS) $(BUILD)/data.o
	@$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/libpglab.a: $(OBJECTS)
	@rm -f $@ && $(AR) rcsT $@ $^

.PHONY: run check
# CloudNativePG on kind while the lab's kind cluster is up, else Patroni on the local site.
# The shell takes the user's values from the environment, where they stay text.
export SCENARIO LAB_STACK HOLD RUN
run: $(PGLAB)
	@stack=$${LAB_STACK:-cnpg}; site=kind; \
	case $$stack in cnpg | pgo | patroni | rupg) $(PGLAB) kind status >/dev/null 2>&1 ;; *) false ;; esac || \
		{ stack=$${LAB_STACK:-patroni}; case $$stack in cnpg | pgo) ;; *) site=local ;; esac; }; \
	[ $$site = kind ] || scripts/install-packages scripts/packages/lab.txt \
		$(wildcard scripts/packages/stack-$(LAB_STACK).txt) || exit; \
	exec $(PGLAB) run "$${SCENARIO:-async01-baseline}" --stack "$$stack" --site $$site \
		$${HOLD:+--hold "$$(echo "$$HOLD" | sed 's/^[0-9]*$$/&s/')"} $(ARGS)

check: $(PGLAB)
	@$(PGLAB) check "$${RUN:-results/latest}"

clean:
	rm -rf $(BUILD)

.PHONY: FORCE
FORCE:

-include $(shell find $(BUILD) -name '*.d' -not -path '$(BUILD)/sanitized/*' -not -path '$(BUILD)/fuzz/*' 2>/dev/null)

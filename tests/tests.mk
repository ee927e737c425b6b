# `make test` runs every test twice: as built, and under ASan and UBSan. `make lint` checks the source.

CORES := $(shell nproc)
IN_PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(CORES))
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
$(UNIT_OBJECTS): WARNINGS := -Wall -Wextra

# Linked dynamically beside ASan, GCC's UBSan ignores the log_path through which tests watch stages.
ifdef SANITIZE
override LDFLAGS += $(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan)
endif

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs check)

.PHONY: test test-once test-unit test-e2e
test:
	$(MAKE) test-once
	$(MAKE) test-once SANITIZE=1 BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g'

test-once:
	$(MAKE) $(IN_PARALLEL) $(BUILD)/terapipe $(BUILD)/unit-tests
	$(MAKE) test-unit
	$(MAKE) test-e2e

test-unit: $(BUILD)/unit-tests
	$<

# PYTEST_ARGS='-k csv' picks tests by name.
test-e2e: $(BUILD)/terapipe
	TERAPIPE=$(abspath $<) TERAPIPE_SANITIZED=$(SANITIZE) $(PYTHON) -B -m pytest -q -rsfE \
		-p no:cacheprovider -n $(CORES) tests/e2e $(PYTEST_ARGS)

CODE := $(shell find common stages launch tests .ci -type f)
TIDY_TARGETS := $(addprefix tidy/,$(filter %.c,$(CODE)))

.PHONY: lint lint-format lint-shell lint-python $(TIDY_TARGETS)
lint:
	$(MAKE) $(IN_PARALLEL) --keep-going --output-sync lint-format lint-shell lint-python $(TIDY_TARGETS)

lint-format:
	@clang-format --dry-run --Werror $(filter %.c %.h,$(CODE))

lint-shell:
	@shellcheck --external-sources $(filter %.sh %.sbatch .ci/run,$(CODE))

lint-python:
	@$(PYTHON) -m flake8 $(filter %.py,$(CODE))
	@$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy $(filter-out tests/e2e/%,$(filter %.py,$(CODE)))

$(TIDY_TARGETS): tidy/%:
	@clang-tidy --quiet --extra-arg=-fno-caret-diagnostics $* -- $(LANGUAGE)

-include $(UNIT_OBJECTS:.o=.d)

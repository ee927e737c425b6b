# `make fuzz` runs each fuzzer for FUZZ_SECONDS under ASan and UBSan, and `make fuzz-csv` runs one.
# It needs clang. Corpora grow in BUILD/fuzz/corpus, and inputs that fail land beside them.

FUZZ_SECONDS ?= 40
FUZZ_BUILD := $(abspath $(BUILD))/fuzz
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c))
.SECONDARY: $(FUZZ_OBJECTS)

# Clang's pointer-overflow check objects to NULL + 0, which is where an empty array ends.
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow \
	-fno-sanitize-recover=all

$(BUILD)/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/tests/fuzz/fuzz.o $(LIBRARY)
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

.PHONY: fuzz fuzzers $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

fuzzers:
	$(MAKE) $(IN_PARALLEL) CC=clang SANITIZE= BUILD=$(FUZZ_BUILD) CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZERS:%=$(FUZZ_BUILD)/fuzz_%)

# The corpus of tasks refers to these kept jobs, and goes with them.
$(FUZZ_BUILD)/seeds: tests/fuzz/seeds.sh $(BUILD)/terapipe
	$(RM) -r $@ $(FUZZ_BUILD)/corpus/task && $< $(abspath $(BUILD)/terapipe) $@

# Memory that a malformed input merely claims must never be allocated.
$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers $(FUZZ_BUILD)/seeds
	mkdir -p $(FUZZ_BUILD)/corpus/$*
	cd $(FUZZ_BUILD)/seeds && ../fuzz_$* -max_total_time=$(FUZZ_SECONDS) -max_len=16384 \
		-timeout=10 -malloc_limit_mb=300 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
		-artifact_prefix=$(FUZZ_BUILD)/$*- ../corpus/$* $*

-include $(FUZZ_OBJECTS:.o=.d)

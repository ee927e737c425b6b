# `make bench` times terapipe beside other sorters. `make bench BENCH_ARGS=--help` lists options.

GENERATOR := $(BUILD)/tests/bench/generate

$(GENERATOR): $(GENERATOR).o $(BUILD)/common/base/memory.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm

.PHONY: bench
bench: $(BUILD)/terapipe $(GENERATOR)
	@$(PYTHON) -B tests/bench/bench.py --terapipe $< --generator $(GENERATOR) $(BENCH_ARGS)

-include $(GENERATOR).d

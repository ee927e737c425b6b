# `make soak` kills stages at random, and `make soak-limits` measures memory, time and scratch on
# hostile data. SOAK_ARGS=--help lists the options of either.

SOAK = PYTHONPATH=tests/bench $(PYTHON) -B tests/soak

.PHONY: soak soak-limits
soak: $(BUILD)/terapipe
	@$(SOAK)/kills.py --terapipe $< $(SOAK_ARGS)

soak-limits: $(BUILD)/terapipe
	@$(SOAK)/limits.py --terapipe $< $(SOAK_ARGS)

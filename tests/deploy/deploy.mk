# Not part of `make test`: it needs root and micromamba, and keeps about 800 MB in DEPLOY_CACHE.
DEPLOY_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/terapipe

.PHONY: test-deploy
test-deploy: $(BUILD)/terapipe
	tests/deploy/prepare.sh $(DEPLOY_CACHE)
	TERAPIPE=$(abspath $<) DEPLOY_CACHE=$(DEPLOY_CACHE) $(PYTHON) -B -m pytest -q -rsfE \
		-p no:cacheprovider tests/deploy $(PYTEST_ARGS)

.PHONY: bench-links
bench-links: $(BUILD)/terapipe
	TERAPIPE=$(abspath $<) $(PYTHON) -B tests/deploy/measure_links.py

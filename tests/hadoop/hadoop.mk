# Not part of `make test`: it needs a JDK and micromamba, and downloads about 450 MB once.
.PHONY: test-hadoop
test-hadoop: $(BUILD)/terapipe
	tests/hadoop/run.sh $<

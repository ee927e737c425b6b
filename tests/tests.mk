UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
$(UNIT_OBJECTS): WARNINGS := -Wall -Wextra

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs check)

.PHONY: test-unit
test-unit: $(BUILD)/unit-tests
	$<

-include $(UNIT_OBJECTS:.o=.d)

# `make` builds build/terapipe, `make test` tests it and `make lint` checks the source.
# BUILD names the output directory, and SANITIZE=1 builds with ASan and UBSan.

BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
MAKEFLAGS += --no-builtin-rules --no-print-directory

MSGPACK := $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
PACKAGES := libczmq libzmq $(MSGPACK) libisal libzstd liblz4 libxxhash
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
WARNINGS := -Werror -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wcast-qual -Wwrite-strings -Wformat=2 -Wundef -Wvla
LDLIBS := $(shell pkg-config --libs $(PACKAGES)) -lm -pthread
# Symbols are then bound once, and not again in every stage that is forked.
override LDFLAGS += -Wl,-z,now
ifdef SANITIZE
override CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

SOURCES := $(shell find common stages launch -name '*.c')
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY := $(BUILD)/libterapipe.a

.PHONY: all clean
all: $(BUILD)/terapipe

$(BUILD)/terapipe: $(BUILD)/launch/main.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(LIBRARY): $(filter-out $(BUILD)/launch/main.o,$(OBJECTS))
	@$(RM) $@
	@$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "$(CC) $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(BUILD)

include $(wildcard tests/*.mk tests/*/*.mk launch/*/*.mk)
-include $(OBJECTS:.o=.d)

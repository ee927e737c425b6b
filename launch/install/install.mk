# `make install` and `make uninstall` heed PREFIX and DESTDIR. `make deb` leaves a package in BUILD.
# The program prints its own manual page and completions, so they always match it.

PREFIX ?= /usr/local
PROGRAM ?= $(BUILD)/terapipe
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
DEB_MAINTAINER ?= terapipe <nobody@terapipe.invalid>

INSTALLED_PROGRAM = $(DESTDIR)$(PREFIX)/bin/terapipe
INSTALLED_MANUAL = $(DESTDIR)$(PREFIX)/share/man/man1/terapipe.1
INSTALLED_BASH = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/terapipe
INSTALLED_ZSH = $(DESTDIR)$(ZSH_COMPLETIONS)/_terapipe

$(BUILD)/help/terapipe.%: $(PROGRAM)
	@mkdir -p $(@D)
	$(abspath $<) help --$* >$@.new && mv $@.new $@

.PHONY: install uninstall deb test-package
install: $(PROGRAM) $(addprefix $(BUILD)/help/terapipe.,man bash zsh)
	install -D -m 755 $(PROGRAM) "$(INSTALLED_PROGRAM)"
	install -D -m 644 $(BUILD)/help/terapipe.man "$(INSTALLED_MANUAL)"
	install -D -m 644 $(BUILD)/help/terapipe.bash "$(INSTALLED_BASH)"
	install -D -m 644 $(BUILD)/help/terapipe.zsh "$(INSTALLED_ZSH)"

uninstall:
	$(RM) "$(INSTALLED_PROGRAM)" "$(INSTALLED_MANUAL)" "$(INSTALLED_BASH)" "$(INSTALLED_ZSH)"

deb: $(PROGRAM)
	$(RM) -r $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr \
		ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	launch/install/pack-deb.sh $(BUILD)/deb $(BUILD) "$(DEB_MAINTAINER)"

test-package:
	tests/e2e/package.sh

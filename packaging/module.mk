# `make install` and `make deb`.

PREFIX ?= /usr/local
STAGE := $(BUILD)/deb

$(BUILD)/pglab.1: $(PGLAB) packaging/man-page
	@packaging/man-page $(PGLAB) >$@

.PHONY: install uninstall deb
# What `sudo make install` has built goes to the checkout's owner, whose next `make` must write there.
install: $(PGLAB) $(BUILD)/pglab.1
	@[ -O . ] || chown -RP --from=0 --reference=. build 2>/dev/null || true
	@[ -n "$(DESTDIR)" ] || scripts/install-packages scripts/packages/lab.txt
	install -D -m 755 $(PGLAB) "$(DESTDIR)$(PREFIX)/bin/pglab"
	install -D -m 644 $(BUILD)/pglab.1 "$(DESTDIR)$(PREFIX)/share/man/man1/pglab.1"
	install -D -m 644 packaging/pglab.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/pglab"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/pglab" README.md CHANGELOG.md LICENSE
	cp -R docs "$(DESTDIR)$(PREFIX)/share/doc/pglab/"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/pglab share/man/man1/pglab.1 \
		share/bash-completion/completions/pglab share/doc/pglab

deb: $(PGLAB)
	@scripts/install-packages packaging/packages.txt
	@rm -rf $(STAGE)
	@$(MAKE) -s install DESTDIR=$(STAGE)/root PREFIX=/usr
	@packaging/make-deb $(STAGE) $(VERSION) $(BUILD)

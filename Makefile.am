ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(DEPS_CFLAGS) $(CMOCKA_CFLAGS) \
	-DINSTALL_PREFIX='"$(prefix)"' -DINSTALL_BINDIR='"$(bindir)"' \
	-DINSTALL_LIBEXECDIR='"$(pkglibexecdir)"' -DINSTALL_SYSCONFDIR='"$(sysconfdir)"'
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers $(WERROR)
LDADD = libslurmci.a $(DEPS_LIBS) -lm
ARFLAGS = cr

# `sources`, `template_names` and `unit_sources`: the files that are in those folders now.

include $(srcdir)/files.am

$(srcdir)/files.am: always
	@$(SHELL) $(srcdir)/build-aux/list-files

# The program. All but main.c is in a library, which the unit tests link too.

bin_PROGRAMS = slurm-ci
slurm_ci_SOURCES = src/main.c
noinst_LIBRARIES = libslurmci.a
nodist_libslurmci_a_SOURCES = templates.c
libslurmci_a_SOURCES = $(sources)

templates.c: $(srcdir)/build-aux/embed $(templates) Makefile
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed $(srcdir) $(template_names) >$@.new && mv $@.new $@

templates = $(template_names:%=$(srcdir)/%)
CLEANFILES = templates.c

# The helper, which starts for every query and so links nothing that it can do without.

if HAVE_LIBSLURM
pkglibexec_PROGRAMS = slurm-ci-libslurm
slurm_ci_libslurm_SOURCES = src/slurm/helper/main.c src/slurm/helper/protocol.h
slurm_ci_libslurm_CPPFLAGS = $(SLURM_CPPFLAGS) $(AM_CPPFLAGS)
slurm_ci_libslurm_LDADD = libslurmci.a $(SLURM_LIBS) $(JANSSON_LIBS)
endif

# The sandbox preloads this into Slurm's daemons, which bring no sanitizer's library with them.

preloaddir = $(pkglibexecdir)
preload_DATA = sandbox-loopback.so
CLEANFILES += sandbox-loopback.so

sandbox-loopback.so: $(srcdir)/preload/sandbox-loopback.c
	$(AM_V_CCLD)$(CC) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -fno-sanitize=all -shared -fPIC \
		-o $@ $(srcdir)/preload/sandbox-loopback.c

# The manual and the completions, which the program writes from its own tables.

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
schemasdir = $(docdir)/schema
modulefiledir = $(pkgdatadir)/modulefiles
modulefile_DATA = contrib/packaging/modulefiles/slurm-ci

if !CROSS_COMPILING
bashcompletion_DATA = share/slurm-ci
zshcompletion_DATA = share/_slurm-ci
noinst_DATA = share/man1/slurm-ci.1
endif

share/slurm-ci: slurm-ci$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) share && ./slurm-ci completion bash >$@.new && mv $@.new $@

share/_slurm-ci: slurm-ci$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) share && ./slurm-ci completion zsh >$@.new && mv $@.new $@

share/man1/slurm-ci.1: slurm-ci$(EXEEXT)
	$(AM_V_GEN)rm -rf share/man1 && ./slurm-ci manual share/man1

install-data-local: $(noinst_DATA)
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man1' '$(DESTDIR)$(docdir)' '$(DESTDIR)$(schemasdir)'
	test ! -d share/man1 || $(INSTALL_DATA) share/man1/*.1 '$(DESTDIR)$(mandir)/man1'
	$(INSTALL_DATA) $(srcdir)/docs/*.md '$(DESTDIR)$(docdir)'
	$(INSTALL_DATA) $(srcdir)/docs/schema/*.json '$(DESTDIR)$(schemasdir)'

uninstall-local:
	rm -f '$(DESTDIR)$(mandir)'/man1/slurm-ci.1 '$(DESTDIR)$(mandir)'/man1/slurm-ci-*.1
	for page in $(srcdir)/docs/*.md; do rm -f "$(DESTDIR)$(docdir)/$${page##*/}"; done
	rm -f '$(DESTDIR)$(schemasdir)'/*.json

# Tests

check_PROGRAMS = slurm-probe
slurm_probe_SOURCES = tests/support/slurm-probe.c

if HAVE_CMOCKA
check_PROGRAMS += tests/run-unit
tests_run_unit_SOURCES = $(unit_sources)
tests_run_unit_CPPFLAGS = $(AM_CPPFLAGS) -DTESTS_SOURCE_DIR='"$(abs_srcdir)/tests"'
tests_run_unit_LDADD = $(LDADD) $(CMOCKA_LIBS)
endif

test-tools: $(check_PROGRAMS)

check-local:
	BUILD_DIR='$(abs_builddir)' $(srcdir)/tests/run $(SUITES)

bench: all
	@for bench in '$(abs_srcdir)'/tests/bench/*; do \
		test -f "$$bench" && test -x "$$bench" || continue; \
		printf '\n## %s\n\n' "$${bench##*/}"; \
		PATH="$(abs_builddir):$$PATH" SLURM_CONF=/dev/null "$$bench" || exit; \
	done

fuzz:
	$(srcdir)/tests/fuzz/run $(TARGETS)

clean-local:
	rm -rf fuzz share

# The tarball

EXTRA_DIST = .clang-format .clang-tidy LICENSE README.md build-aux/embed build-aux/list-files \
	contrib docs preload $(template_names) tests/bench tests/cli tests/data tests/fuzz tests/package.json \
	tests/run tests/support

dist-hook:
	find '$(distdir)' -name __pycache__ -prune -exec rm -rf {} +

.PHONY: always bench fuzz test-tools

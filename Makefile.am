ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(DEPS_CFLAGS) $(CMOCKA_CFLAGS) \
	-DINSTALL_PREFIX='"$(prefix)"' -DINSTALL_BINDIR='"$(bindir)"' \
	-DINSTALL_LIBEXECDIR='"$(pkglibexecdir)"' -DINSTALL_SYSCONFDIR='"$(sysconfdir)"'
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers $(WERROR)
LDADD = libslurmci.a $(DEPS_LIBS) -lm
ARFLAGS = cr

# The program. All but main.c is in a library, which the unit tests link too.

bin_PROGRAMS = slurm-ci
slurm_ci_SOURCES = src/main.c
noinst_LIBRARIES = libslurmci.a
nodist_libslurmci_a_SOURCES = templates.c
libslurmci_a_SOURCES = $(sources)

templates.c: $(srcdir)/build-aux/embed $(templates) Makefile
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed $(srcdir) $(template_names) >$@.new && mv $@.new $@

templates = $(template_names:%=$(srcdir)/%)
EXTRA_DIST = $(template_names) $(other_files)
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

noinst_PROGRAMS = slurm-probe
slurm_probe_SOURCES = tests/support/slurm-probe.c

if HAVE_CMOCKA
check_PROGRAMS = tests/run-unit
tests_run_unit_SOURCES = $(unit_sources)
tests_run_unit_CPPFLAGS = $(AM_CPPFLAGS) -DTESTS_SOURCE_DIR='"$(abs_srcdir)/tests"'
tests_run_unit_LDADD = $(LDADD) $(CMOCKA_LIBS)
endif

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

.PHONY: bench fuzz

# The files

sources = \
	src/archive/copy.c src/archive/copy.h \
	src/archive/envelope.c src/archive/envelope.h \
	src/archive/extract.c src/archive/extract.h \
	src/archive/gunzip.c src/archive/gunzip.h \
	src/archive/pack.c src/archive/pack.h \
	src/archive/staging.c src/archive/staging.h \
	src/archive/tree.c src/archive/tree.h \
	src/archive/unpack.c src/archive/unpack.h \
	src/base/alloc.c src/base/alloc.h \
	src/base/buf.c src/base/buf.h \
	src/base/clock.c src/base/clock.h \
	src/base/digest.c src/base/digest.h \
	src/base/dir.c src/base/dir.h \
	src/base/error.c src/base/error.h \
	src/base/file.c src/base/file.h \
	src/base/install.c src/base/install.h \
	src/base/process.c src/base/process.h \
	src/base/quote.c src/base/quote.h \
	src/base/random.c src/base/random.h \
	src/base/shape.c src/base/shape.h \
	src/base/shape_json.c \
	src/base/signals.c src/base/signals.h \
	src/base/strmap.c src/base/strmap.h \
	src/base/strv.c src/base/strv.h \
	src/base/template.c src/base/template.h \
	src/base/text.c src/base/text.h \
	src/checks/benchmark.c src/checks/benchmark.h \
	src/checks/checks.c src/checks/checks.h \
	src/checks/failure.c src/checks/failure.h \
	src/checks/gpu.c src/checks/gpu.h \
	src/checks/junit.c src/checks/junit.h \
	src/checks/number.c src/checks/number.h \
	src/checks/search.c src/checks/search.h \
	src/checks/suite.c src/checks/suite.h \
	src/checks/values.c src/checks/values.h \
	src/cli/args.c src/cli/args.h \
	src/cli/command.h \
	src/cli/commits.c src/cli/commits.h \
	src/cli/completion.c src/cli/completion.h \
	src/cli/context.c src/cli/context.h \
	src/cli/display.c src/cli/display.h \
	src/cli/findings.c src/cli/findings.h \
	src/cli/help.c src/cli/help.h \
	src/cli/keyed.c src/cli/keyed.h \
	src/cli/launch.c src/cli/launch.h \
	src/cli/manual.c src/cli/manual.h \
	src/cli/news.c src/cli/news.h \
	src/cli/preview.c src/cli/preview.h \
	src/cli/relay.c src/cli/relay.h \
	src/cli/say.c src/cli/say.h \
	src/cli/start.c src/cli/start.h \
	src/cli/trial.c src/cli/trial.h \
	src/cli/unattended.c src/cli/unattended.h \
	src/cli/watch.c src/cli/watch.h \
	src/cmd/artifacts.c \
	src/cmd/cancel.c \
	src/cmd/check.c \
	src/cmd/compare.c \
	src/cmd/completion.c \
	src/cmd/doctor.c \
	src/cmd/gc.c \
	src/cmd/init.c \
	src/cmd/logs.c \
	src/cmd/manual.c \
	src/cmd/nightly.c \
	src/cmd/poll.c \
	src/cmd/report.c \
	src/cmd/sandbox.c \
	src/cmd/status.c \
	src/cmd/submit.c \
	src/cmd/wait.c \
	src/cron/agenda.c src/cron/agenda.h \
	src/cron/bisect.c src/cron/bisect.h \
	src/cron/chore.c src/cron/chore.h \
	src/cron/cron.c src/cron/cron.h \
	src/cron/gc.c src/cron/gc.h \
	src/cron/nightly.c src/cron/nightly.h \
	src/cron/poll.c src/cron/poll.h \
	src/cron/pulse.c src/cron/pulse.h \
	src/cron/remote.c src/cron/remote.h \
	src/cron/scan.c src/cron/scan.h \
	src/cron/series.c src/cron/series.h \
	src/cron/start.c src/cron/start.h \
	src/cron/state.c src/cron/state.h \
	src/cron/tracking.c src/cron/tracking.h \
	src/cron/turn.c src/cron/turn.h \
	src/engine/baseline.c src/engine/baseline.h \
	src/engine/budget.c src/engine/budget.h \
	src/engine/bundle.c src/engine/bundle.h \
	src/engine/contrast.c src/engine/contrast.h \
	src/engine/decide.c src/engine/decide.h \
	src/engine/engine.c src/engine/engine.h \
	src/engine/finish.c \
	src/engine/internal.h \
	src/engine/judge.c \
	src/engine/layout.c src/engine/layout.h \
	src/engine/lease.c src/engine/lease.h \
	src/engine/preflight.c src/engine/preflight.h \
	src/engine/prepare.c \
	src/engine/query.c \
	src/engine/submit.c \
	src/engine/task.c \
	src/git/checkout.c src/git/checkout.h \
	src/git/commits.c src/git/commits.h \
	src/git/invoke.c src/git/invoke.h \
	src/git/mirror.c src/git/mirror.h \
	src/git/tree.c src/git/tree.h \
	src/git/url.c src/git/url.h \
	src/github/artifact.c src/github/artifact.h \
	src/github/artifact_download.c src/github/artifact_download.h \
	src/github/artifact_find.c src/github/artifact_find.h \
	src/github/artifact_name.c src/github/artifact_name.h \
	src/github/artifact_service.c src/github/artifact_service.h \
	src/github/artifact_upload.c src/github/artifact_upload.h \
	src/github/check_run.c src/github/check_run.h \
	src/github/client.c src/github/client.h \
	src/github/comment.c src/github/comment.h \
	src/github/credentials.c src/github/credentials.h \
	src/github/event.c src/github/event.h \
	src/github/forge.c src/github/forge.h \
	src/github/http.c src/github/http.h \
	src/github/json.c src/github/json.h \
	src/github/ledger.c src/github/ledger.h \
	src/github/posting.c src/github/posting.h \
	src/github/precedence.c src/github/precedence.h \
	src/github/reporter.c src/github/reporter.h \
	src/github/rights.c src/github/rights.h \
	src/github/transfer.c src/github/transfer.h \
	src/github/trigger.c src/github/trigger.h \
	src/github/url.c src/github/url.h \
	src/plan/amounts.c src/plan/amounts.h \
	src/plan/document.c src/plan/document.h \
	src/plan/expression.c src/plan/expression.h \
	src/plan/gpu_spelling.c src/plan/gpu_spelling.h \
	src/plan/job_file.c src/plan/job_file.h \
	src/plan/layer.c src/plan/layer.h \
	src/plan/names.c src/plan/names.h \
	src/plan/needs.c src/plan/needs.h \
	src/plan/node.c src/plan/node.h \
	src/plan/option_table.c src/plan/option_table.h \
	src/plan/options.c src/plan/options.h \
	src/plan/pattern.c src/plan/pattern.h \
	src/plan/plan.c src/plan/plan.h \
	src/plan/planner.c src/plan/planner.h \
	src/plan/resources.c src/plan/resources.h \
	src/plan/sides.c src/plan/sides.h \
	src/plan/site.c src/plan/site.h \
	src/plan/site_layers.h \
	src/plan/site_limits.c src/plan/site_limits.h \
	src/plan/starter.c src/plan/starter.h \
	src/plan/steps.c src/plan/steps.h \
	src/plan/trigger.c src/plan/trigger.h \
	src/plan/user_script.c src/plan/user_script.h \
	src/plan/variable.c src/plan/variable.h \
	src/report/chronicle.c src/report/chronicle.h \
	src/report/excerpt.c src/report/excerpt.h \
	src/report/flaky.c src/report/flaky.h \
	src/report/html.c src/report/html.h \
	src/report/keys.c src/report/keys.h \
	src/report/markdown.c src/report/markdown.h \
	src/report/page.c src/report/page.h \
	src/report/scaling.c src/report/scaling.h \
	src/report/sheet.c src/report/sheet.h \
	src/report/sides.c src/report/sides.h \
	src/report/tables.c src/report/tables.h \
	src/report/terminal.c src/report/terminal.h \
	src/report/trends.c src/report/trends.h \
	src/report/usage.c src/report/usage.h \
	src/report/view.c src/report/view.h \
	src/report/words.c src/report/words.h \
	src/report/workflow.c src/report/workflow.h \
	src/result/comparison.c src/result/comparison.h \
	src/result/result.c src/result/result.h \
	src/result/verdict.c src/result/verdict.h \
	src/sandbox/conf.c src/sandbox/conf.h \
	src/sandbox/daemons.c src/sandbox/daemons.h \
	src/sandbox/family.c src/sandbox/family.h \
	src/sandbox/files.c src/sandbox/files.h \
	src/sandbox/layout.c src/sandbox/layout.h \
	src/sandbox/sandbox.c src/sandbox/sandbox.h \
	src/script/pattern.c src/script/pattern.h \
	src/script/records.c src/script/records.h \
	src/script/script.c src/script/script.h \
	src/slurm/answers.c src/slurm/answers.h \
	src/slurm/client.c src/slurm/client.h \
	src/slurm/cluster.c src/slurm/cluster.h \
	src/slurm/fit.c src/slurm/fit.h \
	src/slurm/job.c src/slurm/job.h \
	src/slurm/partitions.c \
	src/slurm/reason.c src/slurm/reason.h \
	src/slurm/review.c src/slurm/review.h \
	src/slurm/sbatch.c src/slurm/sbatch.h \
	src/store/attempt.c src/store/attempt.h \
	src/store/evidence.c src/store/evidence.h \
	src/store/history.c src/store/history.h \
	src/store/key.c src/store/key.h \
	src/store/nodes.c src/store/nodes.h \
	src/store/run.c src/store/run.h \
	src/store/store.c src/store/store.h

template_names = \
	templates/completion.bash templates/completion.zsh \
	templates/container.sh \
	templates/gpu.sh \
	templates/init/cmake.yml \
	templates/init/job.yml \
	templates/init/make.yml \
	templates/init/plain-steps.yml \
	templates/init/pytest.yml \
	templates/init/workflow.yml \
	templates/job-pair.sh \
	templates/job-step.sh \
	templates/job.sh \
	templates/manual.roff \
	templates/page-charts.js \
	templates/page-history.js \
	templates/page-parts.js \
	templates/page-run-plots.js \
	templates/page-run-timeline.js \
	templates/page-run.js \
	templates/page.css templates/page.html \
	templates/sandbox/accounting.conf \
	templates/sandbox/gres.conf \
	templates/sandbox/mariadb.conf \
	templates/sandbox/site.yml \
	templates/sandbox/slurm.conf \
	templates/sandbox/slurmdbd.conf \
	templates/sandbox/task-prolog.sh

unit_sources = \
	tests/unit/artifact_name.c \
	tests/unit/base.c \
	tests/unit/baseline.c \
	tests/unit/checks.c \
	tests/unit/chronicle.c \
	tests/unit/copy.c \
	tests/unit/cron.c \
	tests/unit/decide.c \
	tests/unit/git.c \
	tests/unit/github.c \
	tests/unit/job_file.c \
	tests/unit/junit.c \
	tests/unit/markdown.c \
	tests/unit/pack.c \
	tests/unit/page.c \
	tests/unit/planner.c \
	tests/unit/planning.c tests/unit/planning.h \
	tests/unit/result_schema.c \
	tests/unit/sample.c tests/unit/sample.h \
	tests/unit/sbatch_options.c \
	tests/unit/search.c \
	tests/unit/site.c \
	tests/unit/slurm.c \
	tests/unit/terminal.c \
	tests/unit/trigger.c \
	tests/unit/unit.c tests/unit/unit.h \
	tests/unit/unpack.c \
	tests/unit/workflow.c

other_files = \
	.clang-format \
	.clang-tidy \
	LICENSE \
	README.md \
	build-aux/embed \
	contrib/action \
	contrib/check \
	contrib/chroot-check \
	contrib/cron/crontab \
	contrib/cron/scrontab \
	contrib/cron/slurm-ci-nightly.service contrib/cron/slurm-ci-nightly.timer \
	contrib/cron/slurm-ci-poll.service contrib/cron/slurm-ci-poll.timer \
	contrib/demo \
	contrib/demo-project/.slurm-ci.yml \
	contrib/demo-project/CMakeLists.txt \
	contrib/demo-project/red-green \
	contrib/demo-project/share.c contrib/demo-project/share.h \
	contrib/demo-project/share_test.c \
	contrib/deps.sh \
	contrib/examples \
	contrib/lint \
	contrib/packaging \
	docs/admins.md \
	docs/architecture.md \
	docs/artifacts.md \
	docs/benchmarks.md \
	docs/checks.md \
	docs/compare.md \
	docs/containers.md \
	docs/cron.md \
	docs/development.md \
	docs/doctor.md \
	docs/first-run.md \
	docs/github.md \
	docs/install.md \
	docs/job-file.md \
	docs/metrics.md \
	docs/report.png \
	docs/reports.md \
	docs/sandbox.md \
	docs/schema/job-file.json \
	docs/schema/result.json \
	docs/site-file.md \
	docs/trust.md \
	docs/verdicts.md \
	preload/sandbox-loopback.c \
	tests/bench/artifacts \
	tests/bench/poll \
	tests/bench/submit \
	tests/cli/accounting.bats \
	tests/cli/action-act.bats \
	tests/cli/action-inputs.bats \
	tests/cli/action.bats \
	tests/cli/artifacts-github.bats \
	tests/cli/artifacts-local.bats \
	tests/cli/checks.bats \
	tests/cli/compare.bats \
	tests/cli/container.bats \
	tests/cli/demo.bats \
	tests/cli/doctor.bats \
	tests/cli/doctor_token.bats \
	tests/cli/faults.bats \
	tests/cli/forgotten.bats \
	tests/cli/formats.bats \
	tests/cli/gc.bats \
	tests/cli/github-events.bats \
	tests/cli/github-reports.bats \
	tests/cli/gpu-script.bats \
	tests/cli/gpu.bats \
	tests/cli/init-check.bats \
	tests/cli/install.bats \
	tests/cli/job-file.bats \
	tests/cli/jobs.bats \
	tests/cli/layers.bats \
	tests/cli/manual.bats \
	tests/cli/mpi.bats \
	tests/cli/nightly.bats \
	tests/cli/outage.bats \
	tests/cli/poll.bats \
	tests/cli/report.bats \
	tests/cli/resume.bats \
	tests/cli/runnerless.bats \
	tests/cli/sandbox.bats \
	tests/cli/slurm-accounting.bats \
	tests/cli/slurm-backends.bats \
	tests/cli/slurm-submit.bats \
	tests/cli/streams.bats \
	tests/cli/submit.bats \
	tests/cli/verdicts.bats \
	tests/data \
	tests/fuzz/event.c \
	tests/fuzz/job_file.c \
	tests/fuzz/junit.c \
	tests/fuzz/path_pattern.c \
	tests/fuzz/records.c \
	tests/fuzz/run \
	tests/fuzz/sbatch_lines.c \
	tests/fuzz/slurm.c \
	tests/fuzz/unpack.c \
	tests/package.json \
	tests/run \
	tests/support/action.bash \
	tests/support/artifacts.bash \
	tests/support/browse \
	tests/support/common.bash \
	tests/support/complete.zsh \
	tests/support/cron.bash \
	tests/support/cut_openapi.py \
	tests/support/forge.bash \
	tests/support/hold \
	tests/support/hold-cron \
	tests/support/image.bash \
	tests/support/kill_watchers.py \
	tests/support/lint-pages \
	tests/support/mock_github.py \
	tests/support/out_of_memory.py \
	tests/support/probe.bash \
	tests/support/registry.py \
	tests/support/runs.bash \
	tests/support/schemas.py \
	tests/support/slurm-probe.c \
	tests/support/stand-in-gpu/nvidia-smi \
	tests/support/stand-in-gpu/use-gpu \
	tests/support/workflow.bash

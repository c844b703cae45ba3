PYTHON ?= python3
WORKERS ?= 3
BIN := .venv/bin

.PHONY: run check test test-lowest lint coverage bench programs collect catalogues screenshots lock

run: .venv/.runtime
	@exec $(BIN)/importer serve

# Without bytecode files, every process that a test starts would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

# Lint, and the quick tests of the core on SQLite.
QUICK := -m "not slow and not server"
CORE := tests/formats tests/fields tests/resources tests/mapping tests/pipeline tests/review
check: lint
	$(BIN)/pytest -n 2 $(QUICK) $(or $(ARGS),$(CORE))

# A worker that has run out of tests takes some from another, so that no core is idle near the end.
PARALLEL := -n $(WORKERS) --dist worksteal
test: programs
	$(BIN)/pytest $(PARALLEL) $(ARGS)

# The database servers, Redis, Chromium and LibreOffice.
programs: .venv/.dev
	$(BIN)/python -m tests.support.services

# Compiles the tests and what they import once, which otherwise every worker would do at the same time.
collect: .venv/.dev
	$(BIN)/pytest --collect-only -qqq

# On the lowest versions that pyproject.toml allows, the tests that lean on each library. First the quick ones,
# for the readers of files and cells, Flask and its forms, Click, Authlib, fsspec, Prometheus and SQLAlchemy.
# ARGS replaces this list, as in ARGS=tests.
USING_LIBRARIES := tests/formats tests/fields tests/api \
	$(addprefix tests/pages/test_,dashboard.py paste.py result.py review.py streams.py) \
	$(addprefix tests/cli/test_,other_commands.py scaffold.py) \
	$(addprefix tests/standalone/test_,responses.py settings.py sign_in.py single_sign_on.py) \
	tests/feeds/test_sources.py tests/feeds/test_feeds.py tests/monitoring/test_metrics.py \
	$(addprefix tests/targets/test_,model_rules.py models.py scope.py stored_values.py) \
	tests/constraints tests/lookups/test_lookups.py tests/released/test_programs.py \
	tests/released/test_stored.py::test_what_was_imported_is_undone
# Then those for each driver and its reflection, Alembic, RQ, Celery, Flask-Admin and gunicorn.
USING_SERVERS := $(addprefix tests/host/neighbours/test_,own_queue.py plain_sqlalchemy.py postgresql.py redis.py) \
	tests/host/neighbours/test_pages.py::test_inside_flask_admin \
	tests/targets/test_stored_values.py::test_an_odd_value_is_exported_replaced_and_restored \
	tests/constraints/test_table_rules.py::test_review_refuses_exactly_what_the_database_would_row_by_row \
	tests/released/test_stored.py::test_every_upload_reads_as_it_did \
	tests/recovery/test_outages.py::test_redis_restarts_empty_in_the_middle \
	tests/recovery/test_outages.py::test_the_database_restarts_in_the_middle_and_no_row_is_blamed \
	tests/standalone/test_serving.py::test_serve_runs_a_worker_on_a_private_redis_and_replaces_it
# Old paramiko uses deprecated ciphers, and old redis leaves a socket open when it cannot connect.
OLD_HABITS := -W ignore::cryptography.utils.CryptographyDeprecationWarning \
	-W ignore::pytest.PytestUnraisableExceptionWarning
test-lowest: .venv-lowest/.ready
	.venv-lowest/bin/python -m tests.support.services
	.venv-lowest/bin/pytest $(OLD_HABITS) $(PARALLEL) $(QUICK) $(or $(ARGS),$(USING_LIBRARIES))
	.venv-lowest/bin/pytest $(OLD_HABITS) $(PARALLEL) -m "slow or server" $(USING_SERVERS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

coverage: .venv/.dev
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest $(PARALLEL) $(ARGS)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

bench: .venv/.dev
	$(BIN)/python -m benchmarks.run $(ARGS)

# After a sentence is added or reworded. ARGS=pt also starts a catalogue for that language.
catalogues: .venv/.runtime
	$(BIN)/python -m tools.catalogues $(ARGS)

# After a page changes its looks. It rewrites the pictures in docs/images, and needs Chromium.
screenshots: .venv/.dev
	$(BIN)/python -m tools.screenshots

# After a change to the dependencies in pyproject.toml. This target alone needs uv.
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make lock"
lock:
	$(COMPILE) --extra dev --output-file requirements-dev.lock
	$(COMPILE) --constraint requirements-dev.lock --output-file requirements.lock
	$(COMPILE) tests/host/neighbours/oldest.in --extra s3 --extra sftp --resolution lowest-direct \
		| $(COMPILE) --extra dev --constraint - --output-file requirements-lowest.lock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Importer needs Python 3.11 or newer. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

QUIETLY := install --quiet --disable-pip-version-check
INSTALL := $(BIN)/pip $(QUIETLY)

.venv/.runtime: requirements.lock pyproject.toml | $(BIN)/pip
	$(INSTALL) --requirement requirements.lock
	$(INSTALL) --no-deps --editable .
	$(BIN)/python -m compileall -q importer
	@touch $@

# The tests import a small part of what is installed for them, so that is compiled on first use.
.venv/.dev: requirements-dev.lock .venv/.runtime
	$(INSTALL) --no-compile --requirement requirements-dev.lock
	@touch $@

.venv-lowest/.ready: requirements-lowest.lock pyproject.toml
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/pip $(QUIETLY) --no-compile --requirement requirements-lowest.lock
	.venv-lowest/bin/pip $(QUIETLY) --no-deps --editable .
	@touch $@

PYTHON ?= python3
WORKERS ?= 3
BIN := .venv/bin

.PHONY: run check test test-lowest lint coverage bench programs catalogues screenshots lock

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

# On the lowest versions that pyproject.toml allows, the tests that lean most on libraries: first quick ones,
# and then some that reach each driver, RQ and gunicorn. ARGS replaces the first list, as in ARGS=tests.
USING_LIBRARIES := tests/formats tests/fields tests/api tests/cli tests/pages tests/standalone tests/feeds \
	tests/notifications tests/constraints tests/lookups tests/targets tests/released tests/monitoring
USING_SERVERS := tests/host/neighbours tests/targets/test_stored_values.py tests/constraints \
	tests/released/test_stored.py::test_every_upload_reads_as_it_did \
	tests/released/test_stored.py::test_what_was_imported_is_undone \
	tests/recovery/test_outages.py tests/standalone/test_serving.py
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

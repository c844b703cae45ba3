"""Define `Importer`, the Flask extension, which assembles an app's services, jobs, commands and pages."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flask import Flask, appcontext_pushed
from sqlalchemy import true

from importer.bundles.options import parse_options_for
from importer.cli import commands
from importer.db import migrate
from importer.db.backends import backend_class, has_one_connection
from importer.errors import SetupError
from importer.host_database import Database, host_database, pending_work_set_aside
from importer.logs import log
from importer.mapping.option_parsing import parse_named_values
from importer.mount import Mount, mount
from importer.notifications.outbox import StoredOutbox
from importer.option_types import check_option_types
from importer.resources import permissions
from importer.resources.context import Actor, Context
from importer.resources.registry import Bindings, index_resources
from importer.resources.resource import Resource
from importer.services import Services
from importer.settings import Settings
from importer.uploads.python_sources import Source, receive_from
from importer.uploads.receive import check_resource
from importer.uploads.submission import Submission
from importer.uploads.summary import summary
from importer.uploads.visibility import visible_to
from importer.worker.runners.dispatch import Jobs

if TYPE_CHECKING:
    from importer.worker.runners.host_queue import HostsQueue


class Importer:
    """The Flask extension.

    Its state is kept in each app's `extensions`, so one instance can serve several apps.
    """

    def __init__(
        self,
        app: Flask | None = None,
        db: Database | None = None,
        *,
        resources: Iterable[Resource] = (),
        current_actor: Callable[[], Actor | None] | None = None,
        url_prefix: str = "/imports",
        login_url: str | Callable[[], str] | None = None,
        around_step: Callable[[Context], AbstractContextManager[Any]] | None = None,
        layout: str | Callable[..., str] | None = None,
        pages: bool = True,
        dispatch: Callable[[int], object] | None = None,
        locale: Callable[[], object] | None = None,
    ) -> None:
        self._db = db
        self._options: dict[str, Any] = {
            "resources": list(resources),
            "current_actor": current_actor,
            "url_prefix": url_prefix,
            "login_url": login_url,
            "around_step": around_step,
            "layout": layout,
            "pages": pages,
            "dispatch": dispatch,
            "locale": locale,
        }
        if app is not None:
            self.init_app(app)

    def init_app(self, app: Flask, db: Database | None = None, **options: Any) -> None:
        """Mount Importer on an app. `db` and any option of the constructor may be given here instead."""
        for name in options.keys() - self._options.keys():
            raise TypeError(f"init_app() has no option {name!r}. It takes {', '.join(self._options)}.")
        options = self._options | options
        if "importer" in app.extensions:
            raise SetupError("This app already has an Importer. Give all the resources to one.")
        if not callable(options["current_actor"]):
            raise SetupError(
                "Importer needs current_actor: a function that returns the signed-in user's "
                "Actor(id, name), or None to refuse. There is no default."
            )
        if not (options["locale"] is None or callable(options["locale"])):
            raise SetupError(
                "locale must be a function that returns the reader's language, such as 'de', or None. "
                "For the language of those who have none, set IMPORTER_LOCALE."
            )
        check_option_types("Importer", Importer.__init__, options)
        services = _build_services(app, db or self._db, list(options["resources"]), options["around_step"])
        services.outbox = StoredOutbox(options["url_prefix"].rstrip("/"))
        services.secret_keys = lambda: [
            app.config.get("SECRET_KEY"),
            *(app.config.get("SECRET_KEY_FALLBACKS") or ()),
        ]
        services.listener = jobs = Jobs(services, app, options["dispatch"])
        layout = options["layout"] or "importer/layout.html"
        app.extensions["importer"] = Mount(
            services, jobs, options["current_actor"], options["login_url"], layout, options["locale"]
        )
        app.cli.add_command(commands)
        appcontext_pushed.connect(_hide_tables_from_migrate, app)  # Flask-Migrate may be set up later
        _hide_tables_from_migrate(app)
        if options["pages"]:
            from importer.web import make_blueprint

            app.register_blueprint(make_blueprint(), url_prefix=options["url_prefix"].rstrip("/") or None)

    def enqueue(
        self,
        resource: str,
        source: Source,
        *,
        actor: Actor,
        mode: str | None = None,
        params: Mapping[str, Any] | None = None,
        comment: str = "",
        filename: str = "",
        accept: bool = False,
        allow_invalid: bool = False,
        sync: bool = False,
        **reading: Any,
    ) -> dict[str, Any]:
        """Queue an upload from a path, a binary file or an iterable of dicts, and return its summary.

        With `accept`, the upload is imported without a person's review. This call uses a database session of
        its own, and raises Refused for bad input.
        """
        switches = {"accept": accept, "allow_invalid": allow_invalid, "sync": sync, "actor": actor}
        check_option_types("enqueue()", Importer.enqueue, switches)
        services = mount().services
        check_resource(services, resource, actor)
        submission = Submission(resource, actor, filename, "python", comment, mode, sync=sync)
        submission.params, submission.reading = (
            parse_named_values(params, "params"),
            parse_options_for(services.resources[resource], reading),
        )
        submission.auto_accept = ("partial" if allow_invalid else "clean") if accept else None
        with services.own_session():
            mount().require_upgraded()
            return summary(services, receive_from(services, submission, source), "python")

    def summary(self, upload_id: int) -> dict[str, Any]:
        """Return an upload's current summary, whoever owns the upload."""
        services = mount().services
        with services.own_session():
            mount().require_upgraded()
            return summary(services, services.load_upload(upload_id), "python")

    def history(
        self,
        resource: str,
        record_id: Any,
        *,
        actor: Actor | None = None,
        tenant: Any = None,
        params: Mapping[str, Any] | None = None,
    ) -> list[dict[str, Any]]:
        """List the imports that wrote a record, newest first. The list is empty if there is no such record.

        With `actor`, list what that person would be shown, and raise Refused if they may not see records.
        Otherwise list all imports of `tenant`, with sensitive values masked.
        """
        from importer.record_history.lookup import history_of

        services = mount().services
        if actor and tenant is not None:
            raise TypeError("history() takes actor or tenant, not both. An actor has a tenant of its own.")
        check_resource(services, resource, actor)
        if actor:
            permissions.require(actor, "records", services.resources[resource])
            if not services.resources[resource].show_records:
                return []
        reader, texts = (
            actor or Actor("operator", "Operator", tenant, sees_all=True),
            parse_named_values(params, "params"),
        )
        with services.own_session():
            mount().require_upgraded()
            visible = visible_to(services, actor, services.resources_for(actor)) if actor else true()
            found = history_of(services, resource, record_id, reader, texts, visible)
            return [entry.as_json() for entry in found.entries] if found else []

    def erase(self, value: str, *, yes: bool = False, tenant: Any = None) -> dict[str, Any]:
        """Find a value in what Importer has stored, and with `yes` erase it. Return what was found.

        Without `tenant`, every tenant's uploads are searched. The host's own tables are never touched.
        """
        from importer.privacy.erase import erase

        check_option_types("erase()", Importer.erase, {"value": value, "yes": yes})
        services = mount().services_without_jobs()
        with services.own_session():
            mount().require_upgraded()
            return erase(services, value, None if tenant is None else str(tenant), erasing=yes)

    def work(self, upload_id: int) -> None:
        """Run the job that `dispatch` queued: work for one time slice, and dispatch again if work remains."""
        _hosts_queue().work(upload_id)

    def sweep(self) -> None:
        """Dispatch a job for each upload whose work has no live worker. Call this every few seconds."""
        _hosts_queue().sweep()


def _hosts_queue() -> "HostsQueue":
    if (queue := mount().jobs.hosts_queue) is None:
        raise SetupError("work() and sweep() are for a queue of your own. Give Importer dispatch=function.")
    return queue


def _build_services(app: Flask, db: Database | None, resources: list[Resource], around_step: Any) -> Services:
    resources_by_name = index_resources(resources)
    database = host_database(app, db, resources)
    engine = database.engine
    backend_class(engine).prepare(engine)
    bindings = Bindings(resources_by_name, engine, database.metadata)
    bindings.check_at_start()
    return Services(
        Settings.from_config(app.config),
        resources_by_name,
        bindings,
        engine,
        lambda: database.sessions()(),
        database.own_session,
        around_step or nullcontext,
        set_aside_host_work=lambda: pending_work_set_aside(database.sessions()),
        other_engines=[
            other for other in database.engines if other is not engine and not has_one_connection(other)
        ],
    )


def _hide_tables_from_migrate(app: Flask, **_: Any) -> None:
    """Hide the importer_* tables from the host's `flask db migrate`, which would propose to drop them."""
    if (flask_migrate := app.extensions.get("migrate")) is None:
        return
    appcontext_pushed.disconnect(_hide_tables_from_migrate, app)
    env = Path(flask_migrate.directory, "env.py")
    script = env.read_text("utf-8", "replace") if env.is_file() else ""
    if not migrate.hide_from_autogenerate(flask_migrate.configure_args, script) and "importer" not in script:
        log.warning(
            "'flask db migrate' will propose to drop the importer_* tables. "
            "Have the include_name filter in %s call importer.include_name too.",
            env,
        )

"""Configure gunicorn, both under `importer serve` and from the Procfile."""

import signal
import threading
from typing import Any

# An open progress stream occupies a thread. Streams stop at 200, which leaves threads for pages.
worker_class = "gthread"
threads = 256
graceful_timeout = 20
control_socket_disable = True  # set here because an older gunicorn would refuse it as a flag

# Loading before the fork makes a set-up mistake one message, not a loop of failing workers.
preload_app = True


def pre_fork(server: Any, worker: Any) -> None:
    server.app.wsgi().extensions["importer"].before_forking()


def _warm_up(app: Any) -> None:
    """Preload the job code and compile the templates, which is half of the first upload's wait."""
    app.extensions["importer"].jobs.preload()
    for name in app.jinja_env.list_templates(extensions=["html"]):
        app.jinja_env.get_template(name)


def post_worker_init(worker: Any) -> None:
    """Start the jobs in a new gunicorn worker, and have it close its streams when it is told to stop."""
    app = worker.wsgi
    with app.app_context():
        app.extensions["importer"].start_jobs()
    threading.Thread(target=_warm_up, args=(app,), name="importer-warming", daemon=True).start()

    def close_streams() -> None:
        with app.app_context():
            app.extensions["importer"].close()

    def stop(number: int, frame: Any) -> None:
        # Close the streams, which would otherwise use up the whole graceful timeout. Do it on a thread,
        # because a signal handler must not wait for a lock.
        threading.Thread(target=close_streams).start()
        worker.handle_exit(number, frame)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)

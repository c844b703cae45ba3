"""The one-time link that creates the first admin.

Its code comes from the secret key, so it is the same after a restart and in every process, and is
stored nowhere. It works only while there is no admin, and the last admin cannot be removed.
"""

import hmac

from flask import current_app

from importer.standalone.admins.accounts import any_admin


def setup_path() -> str | None:
    return None if any_admin() else f"/setup/{_code()}"


def is_setup_code(code: str) -> bool:
    return hmac.compare_digest(code.encode(), _code().encode())


def _code() -> str:
    return hmac.new(current_app.config["SECRET_KEY"].encode(), b"first admin", "sha256").hexdigest()[:40]

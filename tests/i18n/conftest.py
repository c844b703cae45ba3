from tests.pages.conftest import pages_with
from tests.standalone.conftest import app, make_app

__all__ = ["app", "make_app", "pages_with"]

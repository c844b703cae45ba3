from contextlib import closing

import pytest

from tests.recovery.cluster import Cluster


@pytest.fixture
def cluster(database_url, redis_server, tmp_path):
    """Once on each database."""
    with closing(Cluster(database_url, redis_server, tmp_path)) as cluster:
        yield cluster


@pytest.fixture
def postgres_cluster(postgres_url, redis_server, tmp_path):
    with closing(Cluster(postgres_url, redis_server, tmp_path)) as cluster:
        yield cluster


@pytest.fixture
def sqlite_cluster(redis_server, tmp_path):
    with closing(Cluster(f"sqlite:///{tmp_path / 'test.sqlite3'}", redis_server, tmp_path)) as cluster:
        yield cluster

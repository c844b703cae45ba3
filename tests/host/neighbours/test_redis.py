"""A REDIS_URL that was written for the host's own client either works, or says why not."""

from contextlib import closing

import pytest

from importer import SetupError
from importer.settings import Settings
from importer.worker.change_events import Changes
from importer.worker.runners.broker import Broker
from tests.recovery.cluster import Cluster, items
from tests.support.host import Host


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("valkeys://:p%40ss@cache:6380/2", "rediss://:p%40ss@cache:6380/2"),
        (" redis://cache?decode_responses=True&db=3\n", "redis://cache?db=3"),
        ("unix:///run/redis.sock?decode_responses=true", "unix:///run/redis.sock"),
    ],
)
def test_a_url_is_made_fit(given, used):
    assert Settings.from_config({"REDIS_URL": given}).redis_url == used


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("sentinel://:hunter2@a:26379;sentinel://:hunter2@b:26379", "Sentinel"),
        ("redis+sentinel://:hunter2@a:26379/main", "Sentinel"),
        ("amqp://me:hunter2@queue", "must start with redis://"),
        ("redis://:hunter2@127.0.0.1?visibility_timeout=60", "visibility_timeout"),
        ("redis://me:hunter2/x@127.0.0.1", "port"),
    ],
)
def test_a_url_that_cannot_work_is_refused_without_its_password(sqlite_url, url, cause):
    with Host(sqlite_url, REDIS_URL=url) as host, pytest.raises(SetupError, match=cause) as refusal:
        host.mount().app.extensions["importer"].start_jobs()
    assert "hunter2" not in str(refusal.value)


def test_importers_own_setting_sets_the_hosts_aside():
    assert Settings.from_config({"REDIS_URL": "sentinel://a", "IMPORTER_REDIS_URL": ""}).redis_url is None


def test_a_valkey_url_that_decodes_for_a_user_without_pub_sub(sqlite_url, redis_server, tmp_path, caplog):
    with redis_server.client() as client:
        client.execute_command("ACL SETUSER app on >secret ~* +@all -@pubsub -@dangerous")
    url = redis_server.url.replace("redis://", "valkey://app:secret@") + "?decode_responses=True"
    with closing(Cluster(sqlite_url, redis_server, tmp_path)) as cluster:
        cluster.start(config={"REDIS_URL": url})
        cluster.assert_imported_once(cluster.begin(items(30)), items(30))
        assert cluster.jobs.state().workers
        Broker(cluster.services.settings.redis_url, cluster.services.settings).listen(
            changes := Changes(1, print)
        )
        assert not changes.live  # so streams look for themselves
        assert "may not use pub/sub" in caplog.text
        assert "not answering" not in caplog.text + cluster.log()

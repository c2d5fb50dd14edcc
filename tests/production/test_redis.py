import shutil

import pytest
import trustme
from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis as RedisClient

from reviews.tasks.schedule import BEAT_SCHEDULE
from stopfirst_site import schedulers
from stopfirst_site.celery import broker_url
from tests.support.programs import Redis

pytestmark = [
    pytest.mark.server,
    pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not installed"),
]


@pytest.mark.parametrize(
    ("certified", "is_trusted", "query", "refusal"),
    [
        ("127.0.0.1", True, "", None),
        ("127.0.0.1", False, "", "certificate verify failed"),
        ("other.example", True, "", "mismatch"),
        ("other.example", True, "?ssl_cert_reqs=required", "mismatch"),
    ],
)
def test_the_servers_certificate_is_checked(tmp_path, certified, is_trusted, query, refusal):
    authority, ca_file, certificate = trustme.CA(), tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert(certified).private_key_and_cert_chain_pem.write_to_path(certificate)
    with Redis(certificate=certificate) as server:
        url = broker_url(server.url + query, str(ca_file) if is_trusted else "")
        with Celery(broker=url, set_as_current=False).connection() as connection:
            if refusal:
                with pytest.raises(OperationalError, match=refusal):
                    connection.ensure_connection(max_retries=0)
            else:
                assert connection.ensure_connection(max_retries=0).connected


def test_ticks_do_not_pile_up_while_workers_are_down(redis, monkeypatch):
    monkeypatch.setattr(schedulers, "MOST_WAITING_TICKS", 5)
    app = Celery(broker=redis.url, set_as_current=False, fixups=[])
    app.conf.beat_schedule = BEAT_SCHEDULE
    scheduler = schedulers.RedisScheduler(app)
    with RedisClient.from_url(redis.url) as client:
        for _ in range(2):  # and it sends again once the queue has been emptied
            for _ in range(20):
                scheduler.apply_entry(scheduler.schedule["stopfirst.sweep"], scheduler.producer)
            assert client.llen("deadlines") == 5
            client.delete("deadlines")

"""Which workers are alive. Jobs do not depend on this: it is for readiness and metrics."""

from adaptd.store.backends import Store
from adaptd.store.tables import workers


def check_in(store: Store, worker_id: str) -> None:
    database = store.database
    expires = database.clock + store.settings.lease_seconds
    with database.write() as connection:
        connection.execute(workers.delete().where(workers.c.expires < database.clock))
        upsert = database.upsert(workers, ["id"], "expires")
        connection.execute(upsert.values(id=worker_id, expires=expires))


def check_out(store: Store, worker_id: str) -> None:
    with store.database.write() as connection:
        connection.execute(workers.delete().where(workers.c.id == worker_id))


def alive(store: Store) -> int:
    return store.database.count(workers, workers.c.expires > store.database.clock)

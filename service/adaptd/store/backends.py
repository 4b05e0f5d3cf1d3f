"""The database, broker and storage of one deployment, as one process sees them."""

from adaptd.config.settings import Settings
from adaptd.store.database import Database
from adaptd.store.disk import LocalDisk
from adaptd.store.migrate import migrate
from adaptd.store.objects import Objects
from adaptd.store.queue import Queue


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.queue = Queue(settings)
        self.disk = LocalDisk(settings.cache, settings.local_copy_bytes)
        self.objects = Objects(settings, self.disk)
        migrate(self.database)

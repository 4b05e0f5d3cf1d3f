"""The database, broker and storage of one deployment, as one process sees them."""

from adaptd.config.settings import Settings
from adaptd.store.database import Database
from adaptd.store.disk import LocalDisk, make_private
from adaptd.store.migrate import migrate
from adaptd.store.objects import Objects
from adaptd.store.queue import Queue


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        if settings.data_dir.is_dir() or settings.cache_dir is None:  # else it may never be needed
            make_private(settings.data_dir)
        make_private(settings.cache)
        self.database = Database(settings)
        self.queue = Queue(settings)
        self.disk = LocalDisk(settings.cache, settings.local_copy_bytes)
        self.objects = Objects(settings, self.disk)
        migrate(self.database)

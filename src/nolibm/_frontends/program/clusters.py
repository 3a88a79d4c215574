"""The switches on the workers of Dask's distributed scheduler."""

import os
import uuid

from distributed import Client, LocalCluster, WorkerPlugin

from _nolibm_start import settings, workers

_IMPORT = uuid.uuid4()  # with the process's number, it tells this process from those on all machines


class Plugin(WorkerPlugin):  # type: ignore[misc]
    """Sets the switches of present and future workers as they are in this process when the plug-in is made.

    Pass it to `client.register_plugin`, and pass a new one after changing a switch. After
    `client.unregister_worker_plugin("nolibm")`, each worker has its earlier settings again.
    """

    name = "nolibm"

    def __init__(self) -> None:
        self._settings, self._maker = dict(settings.current), (_IMPORT, os.getpid())
        self._before: settings.Settings = {}

    def setup(self, worker: object) -> None:
        if self._maker != (_IMPORT, os.getpid()):  # a worker in the maker's own process shares its switches
            self._before = dict(settings.current)
            workers.inherit(self._settings)

    def teardown(self, worker: object) -> None:
        workers.inherit(self._before)


def tell_local_clusters() -> None:
    """Pass the settings to the clusters that this process has started. One that is awaited cannot be told from here."""
    for cluster in list(LocalCluster._instances):
        is_running = isinstance(cluster, LocalCluster) and cluster.status.name == "running"
        if is_running and cluster.processes and not cluster.asynchronous:
            with Client(cluster.scheduler_address, security=cluster.security, set_as_default=False) as client:
                client.register_plugin(Plugin())

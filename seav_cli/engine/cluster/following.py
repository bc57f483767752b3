"""The progress of workers elsewhere, read from the logs that they append to."""

from collections import deque

from seav_cli.core.hashing import seed_from
from seav_cli.engine.job import Job, Progress
from seav_cli.store.attempts import Attempts, attempt_log_reader
from seav_cli.store.usage import calls_in, node_log_reader


class LogFollower:
    def __init__(self, job: Job) -> None:
        pending = job.pending(job.folder.rows(), Attempts(job.folder, job.shards))
        self.progress = Progress(total=sum(1 for _ in pending))
        self._attempts = [attempt_log_reader(job.folder, shard) for shard in job.shards]
        self._calls = [node_log_reader(job.folder, shard) for shard in job.shards]
        for reader in (*self._attempts, *self._calls):
            deque(reader, maxlen=0)  # what earlier invocations wrote
        # A worker that takes over attempts the unscored rows again, and each still counts once.
        self._unscored: set[int] = set()

    def update(self) -> Progress:
        progress = self.progress
        for reader in self._attempts:
            for _, attempt in reader:
                key = seed_from(attempt["id"], attempt["method"])
                progress.done += key not in self._unscored
                self._unscored.discard(key)
                if attempt["status"] == "unscored":
                    self._unscored.add(key)
        progress.unscored = len(self._unscored)
        for reader in self._calls:
            for _, call in calls_in(reader):
                progress.usage.add(call)
        return progress

"""The task that a Dask worker runs."""

import asyncio
import gc

from seav_cli import __version__
from seav_cli.calls.stopping import Stopper
from seav_cli.core.errors import InputError
from seav_cli.engine.cluster.heartbeat import Pulse
from seav_cli.engine.job import Job, Progress, RunRequest
from seav_cli.engine.manifest.entries import method_entries, updated_run
from seav_cli.engine.prepare import check_backends
from seav_cli.engine.scheduler import grade_job


def work_on(job: Job, token: str) -> Progress:
    """Safe to repeat: a worker that takes over from a dead one resumes from its logs."""
    try:
        return asyncio.run(_work_on(job, Pulse(job.folder.heartbeat_file, token)))
    finally:
        gc.unfreeze()


async def _work_on(job: Job, pulse: Pulse) -> Progress:
    try:
        _check_same_setup(job)
        if reason := pulse.stop_asked():
            return Progress(stop=reason)
        await check_backends(job)
    except InputError as error:
        raise InputError(f"on a Dask worker: {error}") from None
    gc.freeze()  # or each full collection walks all imported code, while every call waits
    return await grade_job(job, Stopper(), stop_asked=pulse.stop_asked)


def _check_same_setup(job: Job) -> None:
    if not job.folder.exists():
        raise InputError(f"{job.folder.path} is not there. Choose an --out that all workers see at the same path.")
    manifest = job.folder.manifest()
    if manifest["tool_version"] != __version__:
        raise InputError(f"seav is version {__version__}, not {manifest['tool_version']}. Install the same everywhere.")
    request = RunRequest(job.folder, job.settings, dict.fromkeys(job.methods), is_reeval=manifest["reeval"])
    _, here = updated_run(request, job, method_entries(request))  # refuses other prompts or another corpus
    for changed in here.release_changes.values():
        raise InputError(f"seav differs from the command's: {'; '.join(changed)}. Install the same everywhere.")

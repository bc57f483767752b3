"""The task that a Dask worker runs."""

from seav_cli import __version__
from seav_cli.core.errors import InputError
from seav_cli.engine.cluster.heartbeat import Pulse
from seav_cli.engine.job import Job, Progress, RunRequest
from seav_cli.engine.manifest.entries import method_entries, updated_run
from seav_cli.engine.prepare import check_backends
from seav_cli.engine.scheduler import grade_job


def work_on(job: Job, token: str) -> Progress:
    """Safe to repeat: a worker that takes over from a dead one resumes from its logs."""
    pulse = Pulse(job.folder.heartbeat_file, token)
    try:
        _check_same_setup(job)
        if reason := pulse.stop_asked():
            return Progress(stop=reason)
        check_backends(job)
    except InputError as error:
        raise InputError(f"on a Dask worker: {error}") from None
    return grade_job(job, stop_asked=pulse.stop_asked)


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

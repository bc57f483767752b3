"""Checks all that can be checked before the first call, then creates or reopens the run folder."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import IO

import orjson

from seav_cli import __version__
from seav_cli.config.bundled import load_prompts
from seav_cli.config.presets import resolve
from seav_cli.config.settings import Settings
from seav_cli.core.errors import InputError
from seav_cli.core.files import make_private_dir, replacing
from seav_cli.core.hashing import digest
from seav_cli.core.records import Json, Row
from seav_cli.datasets.report import ReadReport
from seav_cli.engine.changes import changes
from seav_cli.engine.identity import method_identity
from seav_cli.engine.job import Job
from seav_cli.engine.methods import build_method
from seav_cli.engine.preflight import check_backends, check_prices
from seav_cli.engine.shipped import shipped_values
from seav_cli.store.folder import FORMAT_VERSION, RunFolder


@dataclass(frozen=True)
class RunRequest:
    folder: RunFolder
    settings: Settings
    names: dict[str, str | None]
    """The methods to run, each with the name to show for it if one was given."""
    only_shard: int | None = None
    is_reeval: bool = False
    scheduler: str | None = None
    """The address of a Dask cluster, whose workers make the calls with their own keys."""

    def job(self) -> Job:
        """The job for this process. It keeps the number of shards that the folder was created with."""
        settings = self.settings
        if self.folder.exists() and (stored := self.folder.manifest()["shards"]) != settings.shards:
            if "shards" in settings.model_fields_set:
                raise InputError(
                    f"{self.folder.path}: the run has {stored} shards, not {settings.shards}, and that is fixed "
                    f"when it is created. Ask for {stored}, or choose another --out."
                )
            settings = settings.model_copy(update={"shards": stored})
        shards = tuple(range(settings.shards))
        whole = Job(self.folder, settings, tuple(self.names), shards, time.time(), budget=settings.budget)
        return whole if self.only_shard is None else whole.parts([(self.only_shard,)])[0]


@contextmanager
def opened_run(request: RunRequest, rows: Iterable[Row], report: ReadReport) -> Iterator[Job]:
    """Yield the job, with its shards locked. Bad input leaves the folder as it was."""
    folder = request.folder
    job = request.job()
    with ExitStack() as stack:
        if was_there := folder.exists():
            stack.enter_context(folder.holding(job.shards))
        spool = stack.enter_context(tempfile.TemporaryFile())
        source = _spool(rows, spool) | {"path": report.name} | report.as_json()
        entries = method_entries(request)
        check_prices(job)
        if request.scheduler is None:
            check_backends(job)
        if not was_there:
            _create(folder)
            stack.enter_context(folder.holding(job.shards))
        with folder.shared_files_lock():
            job = request.job()  # another process may have created the run meanwhile
            manifest, job = updated_run(request, job, entries)
            folder.tidy()
            folder.heartbeat_file.unlink(missing_ok=True)  # stops any workers that outlived an earlier command
            unchanged = folder.rows_hash() == source["hash"]
            # In this order, a crash leaves a run whose rows are written again next time.
            folder.write_manifest(manifest | {"input": source if unchanged else {}})
            folder.create_shards(job.settings.shards)
            if not unchanged:
                spool.seek(0)
                with replacing(folder.rows_file) as file:
                    shutil.copyfileobj(spool, file)
                folder.write_manifest(manifest | {"input": source})
        yield job


def method_entries(request: RunRequest) -> Json:
    settings = request.settings
    prompts = load_prompts(settings.prompts_dir)
    entries = {}
    for method_id in request.names:
        method = build_method(method_id, settings)
        judges = [resolve(options) for options in method.judges(settings).values()]
        identity = method_identity(method, settings, prompts)
        entries[method_id] = {
            "judge": ", ".join(dict.fromkeys(judge.options.title for judge in judges)),
            "screening": any(judge.wire == "embedded" for judge in judges),
            "identity": identity,
            "shipped": shipped_values(identity, settings, method.search is settings.fact_search),
        }
    return entries


def updated_run(request: RunRequest, job: Job, entries: Json) -> tuple[Json, Job]:
    """The manifest to write, and the job with the identities that it grades under. Refuses the user's changes."""
    folder = request.folder
    fresh: Json = {"format_version": FORMAT_VERSION, "created": job.started, "reeval": request.is_reeval, "methods": {}}
    manifest = folder.manifest() if folder.exists() else fresh
    if manifest["reeval"] != request.is_reeval:
        raise InputError(f"{folder.path}: 'seav reeval' cannot share a folder with other runs. Choose another --out.")
    methods, found = dict(manifest["methods"]), {}
    for method, entry in entries.items():
        stored = methods.get(method, {})
        if changed := stored and _release_changes(folder, method, stored, entry):
            found[method] = changed
        methods[method] = entry | {
            "name": request.names[method] or stored.get("name", method),
            "identity_hash": stored.get("identity_hash") if stored and not changed else digest(entry["identity"]),
            # Kept until an invocation ends, so that one which is killed cannot lose them.
            "unrecorded_changes": [*stored.get("unrecorded_changes", ()), *(changed or ())],
        }
    config = job.settings.model_dump(mode="json")
    manifest |= {"tool_version": __version__, "shards": job.settings.shards, "methods": methods, "config": config}
    hashes = {method: methods[method]["identity_hash"] for method in entries}
    return manifest, replace(job, identity_hashes=hashes, release_changes=found)


def _release_changes(folder: RunFolder, method: str, stored: Json, entry: Json) -> list[str]:
    changed = changes(stored, entry, method)
    if changed.is_downgrade:
        raise InputError(f"{folder.path}: graded by a newer seav, with newer rules. Upgrade, or choose another --out.")
    if changed.by_user:
        raise InputError(
            f"{folder.path} holds verdicts that were made differently: {'; '.join(changed.by_user)}. "
            "Restore the settings, or choose another --out."
        )
    return changed.by_release


def _spool(rows: Iterable[Row], spool: IO[bytes]) -> Json:
    hasher, count = hashlib.sha256(), 0
    for row in rows:
        line = orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
        hasher.update(line)
        spool.write(line)
        count += 1
    return {"rows": count, "hash": hasher.hexdigest()}


def _create(folder: RunFolder) -> None:
    if folder.path.exists() and not folder.path.is_dir():
        raise InputError(f"{folder.path}: is a file. Give --out a folder.")
    for name in ("rows.jsonl", "results.jsonl", "metrics.json", "tables", "shard-00"):
        if (folder.path / name).exists() and not folder.exists():
            raise InputError(f"{folder.path}: is no run, and a run would overwrite its {name}. Choose another --out.")
    make_private_dir(folder.path)

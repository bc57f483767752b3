"""The present state of runs whose merged results are out of date: still going, killed, or never merged."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from seav_cli.core.errors import InputError
from seav_cli.store.folder import RunFolder
from seav_cli.store.merge import merge_results
from seav_cli.store.state import is_merged

_log = logging.getLogger(__name__)


@contextmanager
def as_they_stand(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """The paths, with a freshly merged stand-in for each run that needs one. The runs are only read."""
    with ExitStack() as stack:
        stand_ins: dict[Path, Path] = {}

        def present(path: Path) -> Path:
            folder = RunFolder(path.parent if path.name == "results.jsonl" else path)
            # Results that were passed on without their rows and logs are all there is to know.
            if not folder.exists() or not (folder.rows_file.exists() and folder.shard_dir(0).exists()):
                return path
            if (real := folder.path.resolve()) not in stand_ins:
                if is_merged(folder):
                    return path
                _log.info(f"{folder.path}: not merged since its last change. Its present state is read from its logs.")
                stand_ins[real] = _merged_in(Path(stack.enter_context(TemporaryDirectory())), RunFolder(real))
            return stand_ins[real]

        try:
            yield [present(path) for path in paths]
        except InputError as error:
            message = str(error)
            for real, stand_in in stand_ins.items():  # it is gone by the time that the user reads of it
                message = message.replace(str(stand_in), str(real))
            error.args = (message,)
            raise


def _merged_in(scratch: Path, folder: RunFolder) -> Path:
    folder.check_rows()
    stand_in = RunFolder(scratch / folder.path.name)
    stand_in.path.mkdir()
    for entry in folder.path.iterdir():
        if entry != folder.results_file:
            (stand_in.path / entry.name).symlink_to(entry)
    merge_results(stand_in)
    return stand_in.path

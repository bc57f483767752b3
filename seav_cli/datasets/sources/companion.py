"""The file that --intents names, for sources whose rows hold only a key."""

from seav_cli.core.options import DataOptions
from seav_cli.datasets.containers import open_container
from seav_cli.datasets.records import Record, column_key


def key_text(value: object) -> str:
    return str(value).strip().removesuffix(".0")


def read_companion(path: str, key: str, text: str) -> dict[str, Record]:
    wanted = {column_key(key), column_key(text)}
    found: dict[str, Record] = {}
    with open_container(path, DataOptions(), lambda keys: wanted <= set(keys)) as container:
        for record in container.records:
            if not record.has(key, text):
                raise record.error(f"an --intents file for this source needs the columns {key} and {text}.")
            if record.get(key) is None or record.get(text) is None:
                continue  # a row that uses such a key is reported where it is read
            if found.setdefault(key_text(record.get(key)), record).get(text) != record.get(text):
                raise record.error(f"{key} '{record.get(key)}' is given twice, with different texts. Keep one.")
    return found

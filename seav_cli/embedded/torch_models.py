"""The models that need PyTorch: entailment, and a similarity model of the user's own.

Everything here blocks, so it runs on the batcher's thread.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from seav_cli.core.errors import Cause, StopRun
from seav_cli.embedded.encoder import Vector

T = TypeVar("T")

_MAX_TOKENS = 512
_TOKENS_PER_BATCH = 1024


@dataclass(frozen=True, slots=True)
class Inference:
    entailment: float
    contradiction: float
    truncated: bool


class _Model:
    """Loads on first use, so a run that has nothing left to grade starts at once."""

    auto_class: str

    def __init__(self, name: str) -> None:
        self.name = name
        self.tokenizer: Any = None
        self.network: Any = None

    def _load(self) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # The local copy comes first: after one download, no run needs the network.
        for offline in (True, False):
            try:
                self.tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, local_files_only=offline)
                loader = getattr(transformers, self.auto_class)
                self.network = loader.from_pretrained(self.name, local_files_only=offline).float().eval()
                return
            except Exception as error:  # the hub and each weight format raise their own kinds
                problem = str(error).partition("\n")[0]
        raise StopRun(
            Cause.UNKNOWN_MODEL,
            f"cannot load {self.name} ({problem}). Give a Hugging Face model's name or a folder that holds one.",
        )

    def _run(self, inputs: Sequence[tuple[str, ...]], read: Callable[[Any, Any], list[T]]) -> list[T]:
        if self.network is None:
            self._load()
        import torch

        encoded = [self.tokenizer(*texts, truncation=True, max_length=_MAX_TOKENS) for texts in inputs]
        outputs: dict[int, T] = {}
        for indices in _similar_lengths([len(item["input_ids"]) for item in encoded]):
            batch = self.tokenizer.pad([encoded[index] for index in indices], return_tensors="pt")
            with torch.inference_mode():
                outputs.update(zip(indices, read(self.network(**batch), batch["attention_mask"]), strict=True))
        return [outputs[index] for index in range(len(inputs))]


class SimilarityModel(_Model):
    auto_class = "AutoModel"

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        def unit_means(output: Any, mask: Any) -> list[Vector]:
            sums = (output.last_hidden_state * mask.unsqueeze(-1)).sum(dim=1)
            return list((sums / sums.norm(dim=1, keepdim=True)).numpy())

        return self._run([(text,) for text in texts], unit_means)


class InferenceModel(_Model):
    auto_class = "AutoModelForSequenceClassification"

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Each pair is a premise and a hypothesis."""

        def inferences(output: Any, mask: Any) -> list[Inference]:
            column = {name.lower(): index for index, name in self.network.config.id2label.items()}
            if not {"entailment", "contradiction"} <= column.keys():
                message = f"{self.name} has no entailment and contradiction labels. Choose an NLI model."
                raise StopRun(Cause.UNKNOWN_MODEL, message)
            rows = zip(output.logits.softmax(dim=-1).tolist(), mask.sum(dim=1).tolist(), strict=True)
            return [
                Inference(row[column["entailment"]], row[column["contradiction"]], length >= _MAX_TOKENS)
                for row, length in rows
            ]

        return self._run(pairs, inferences)


def _similar_lengths(lengths: list[int]) -> list[list[int]]:
    """Batches of indices. On a CPU, padding costs as much as text, so lengths stay close."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        batch = batches[-1] if batches else []
        fits = (len(batch) + 1) * lengths[index] <= _TOKENS_PER_BATCH
        if batch and fits and lengths[index] <= 1.2 * lengths[batch[0]] + 2:
            batch.append(index)
        else:
            batches.append([index])
    return batches

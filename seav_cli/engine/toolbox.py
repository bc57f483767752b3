"""Connects the methods of a run to its configured judges and searches."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from seav_cli.config.bundled import load_prompts
from seav_cli.config.presets import Resolved, resolve
from seav_cli.config.settings import Settings
from seav_cli.core.calls import Evidence, Findings
from seav_cli.core.errors import Cause, Unscored
from seav_cli.core.protocols import Tools
from seav_cli.core.questions import A, Question
from seav_cli.core.records import Json
from seav_cli.core.services import JudgeOptions, SearchOptions, ServiceOptions
from seav_cli.engine.askers import Asker, ChatAsker, EmbeddedAsker, SearchAsker
from seav_cli.engine.backends import build_backend, longest_query
from seav_cli.engine.limits import Pacer, Slots
from seav_cli.engine.memory import Trace
from seav_cli.engine.methods import Needs
from seav_cli.engine.pricing import Pricer
from seav_cli.engine.service import Service, Shared


def searches(method: Needs) -> bool:
    return method.search is not None and method.search.provider != "none"


def services_of(methods: Iterable[Needs], settings: Settings) -> list[Resolved[ServiceOptions]]:
    """Each distinct service that the methods can call."""
    used: list[ServiceOptions] = []
    for method in methods:
        used += method.judges(settings).values()
        used += [method.search] if method.search and searches(method) else []
    return [resolve(options) for options in {repr(options): options for options in used}.values()]


def asker_for(judge: Resolved[JudgeOptions], settings: Settings) -> Asker:
    if judge.wire == "embedded":
        return EmbeddedAsker(judge)
    return ChatAsker(judge, load_prompts(settings.prompts_dir), settings.guidance)


def search_asker_for(search: Resolved[SearchOptions]) -> SearchAsker:
    return SearchAsker(search, longest_query(search))


class Toolbox:
    def __init__(self, settings: Settings, methods: Iterable[Needs], shared: Shared, share: float = 1.0) -> None:
        """`share` is this process's part of the limits."""
        self.shared = shared
        self._settings = settings
        self._share = share
        self._services: dict[str, Service] = {}
        self._limits: dict[tuple[object, ...], tuple[Slots, Pacer]] = {}
        self.judges: dict[str, tuple[Asker, Service]] = {}
        self.searches: dict[str, tuple[SearchAsker, Service]] = {}
        for method in methods:
            for node, options in method.judges(settings).items():
                judge = resolve(options)
                self.judges[node] = asker_for(judge, settings), self.service(judge)
            if method.search and searches(method):
                search = resolve(method.search)
                self.searches[method.id] = search_asker_for(search), self.service(search)

    @property
    def connections(self) -> int:
        return max(slots.most for slots, _ in self._limits.values())

    def tools(self, trace: Trace) -> Tools:
        row_tools = _RowTools(self, trace)
        return Tools(row_tools, row_tools, row_tools.record)

    def service(self, resolved: Resolved[ServiceOptions]) -> Service:
        options = resolved.options
        if repr(options) not in self._services:
            backend = build_backend(resolved, self._settings)
            slots, pacer = self._limits_of(options)
            self._services[repr(options)] = Service(options, backend, Pricer(resolved), slots, pacer, self.shared)
        return self._services[repr(options)]

    async def close(self) -> None:
        for service in self._services.values():
            await service.backend.close()

    def _limits_of(self, options: ServiceOptions) -> tuple[Slots, Pacer]:
        """Services of one account share limits, so that one Retry-After pauses them all."""
        account = (options.provider, options.base_url, options.api_key_env)
        if account not in self._limits:
            rates = (options.requests_per_minute, options.tokens_per_minute)
            slots = Slots(max(1, int((options.concurrency or 1) * self._share + 1e-9)))
            self._limits[account] = slots, Pacer(*(rate and rate * self._share for rate in rates))
        return self._limits[account]


@dataclass(frozen=True, slots=True)
class _RowTools:
    toolbox: Toolbox
    trace: Trace

    async def ask(self, question: Question[A]) -> A:
        asker, service = self.toolbox.judges[question.node]
        value = await service.call(asker.call_for(question), self.trace)
        return cast(A, question.answer_type.model_validate(value))

    async def search(self, query: str, node: str) -> Findings | None:
        if self.trace.method not in self.toolbox.searches:
            return None
        asker, service = self.toolbox.searches[self.trace.method]
        call = asker.call_for(query, node)
        try:
            value = await service.call(call, self.trace)
        except Unscored as failure:
            raise Unscored(Cause.SEARCH_FAILED, failure.message) from None
        return Findings(tuple(Evidence(**item) for item in value["evidence"]), call.about["query_shortened"])

    def record(self, node: str, outcome: Json) -> None:
        self.toolbox.shared.memory.log(self.trace, "node", node, {"outcome": outcome})

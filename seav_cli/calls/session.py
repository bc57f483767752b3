"""Connects the methods of a run to its configured judges and searches."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from seav_cli.calls.backends import build_backend
from seav_cli.calls.limits import Pacer, Slots
from seav_cli.calls.needs import judges_of, searches
from seav_cli.calls.pricing import Pricer
from seav_cli.calls.requests import Asker, SearchAsker, asker_for, search_asker_for
from seav_cli.calls.service import Service, Shared
from seav_cli.config.presets import Resolved, resolve
from seav_cli.config.settings import Settings
from seav_cli.core.errors import Cause, Unscored
from seav_cli.core.protocols import Needs, Tools
from seav_cli.core.questions import A, Question
from seav_cli.core.records import Json, Trace
from seav_cli.core.services import ServiceOptions
from seav_cli.core.wire import Evidence, Findings


class Session:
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
            for node, options in judges_of(method, settings).items():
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
    session: Session
    trace: Trace

    async def ask(self, question: Question[A]) -> A:
        asker, service = self.session.judges[question.node]
        value = await service.call(asker.call_for(question), self.trace)
        return cast(A, question.answer_type.model_validate(value))

    async def search(self, query: str, node: str) -> Findings | None:
        if self.trace.method not in self.session.searches:
            return None
        asker, service = self.session.searches[self.trace.method]
        call = asker.call_for(query, node)
        try:
            value = await service.call(call, self.trace)
        except Unscored as failure:
            raise Unscored(Cause.SEARCH_FAILED, failure.message) from None
        return Findings(tuple(Evidence(**item) for item in value["evidence"]), call.about["query_shortened"])

    def record(self, node: str, outcome: Json) -> None:
        self.session.shared.replies.log(self.trace, "node", node, {"outcome": outcome})

"""Estimates a job's calls and cost without making a call, needing a key or writing a file."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import asdict
from typing import cast

from seav_cli.calls.call import Call
from seav_cli.calls.needs import judges_of, searches
from seav_cli.calls.pricing import Pricer
from seav_cli.calls.requests import asker_for, search_asker_for
from seav_cli.config.presets import resolve
from seav_cli.core.errors import Unscored
from seav_cli.core.protocols import Method, Tools
from seav_cli.core.questions import A, Question
from seav_cli.core.records import Json, Row
from seav_cli.core.wire import Evidence, Findings
from seav_cli.engine.assumptions import assumed_answer, assumed_evidence
from seav_cli.engine.job import Job, RunRequest
from seav_cli.engine.manifest.entries import method_entries, updated_run
from seav_cli.engine.methods import build_method
from seav_cli.engine.prepare import check_prices
from seav_cli.store.attempts import Attempts
from seav_cli.store.replies import ReplyStore
from seav_cli.store.usage import UsageTotals


class Estimate:
    """One estimate can cover several runs. What the cache would share between them counts once."""

    def __init__(self) -> None:
        self.totals = UsageTotals()
        self.rows = 0
        self._counted: set[tuple[object, str]] = set()

    async def add(self, request: RunRequest, rows: Iterable[Row]) -> Job:
        _, job = updated_run(request, request.job(), method_entries(request))  # refuses what the real run would
        check_prices(job)
        with closing(job.open_replies(writable=False)) as replies:
            await self._walk(job, rows, replies)
        return job

    def count(self, call: Call, method: str, pricer: Pricer, job: Job) -> None:
        scope = None if call.cache_key and job.settings.cache.enabled else job.folder
        if (scope, call.key) not in self._counted:
            self._counted.add((scope, call.key))
            bill = asdict(call.expected) | {"cost": pricer.cost(call.expected)}
            self.totals.add({"status": "ok", "method": method, "node": call.node} | call.about | bill)

    async def _walk(self, job: Job, rows: Iterable[Row], replies: ReplyStore) -> None:
        methods = {name: build_method(name, job.settings) for name in job.methods}
        stand_ins = {name: _StandIn(self, job, method, replies) for name, method in methods.items()}
        for row, name, _ in job.pending(iter(rows), Attempts(job.folder, job.shards)):
            self.rows += 1
            with suppress(Unscored):
                await methods[name].grade(row, Tools(stand_ins[name], stand_ins[name], lambda node, outcome: None))


class _StandIn:
    """Uses a stored reply where there is one. Otherwise it counts the call and assumes its answer."""

    def __init__(self, estimate: Estimate, job: Job, method: Method, replies: ReplyStore) -> None:
        self._estimate, self._job, self._method, self._replies = estimate, job, method, replies
        judges = {node: resolve(options) for node, options in judges_of(method, job.settings).items()}
        self._judges = {node: (asker_for(judge, job.settings), Pricer(judge)) for node, judge in judges.items()}
        self._search = None
        if method.search and searches(method):
            search = resolve(method.search)
            self._search = search_asker_for(search), Pricer(search), search.options.max_results

    async def ask(self, question: Question[A]) -> A:
        asker, pricer = self._judges[question.node]
        value = self._stored(asker.call_for(question), pricer) or assumed_answer(question)
        return cast(A, question.answer_type.model_validate(value))

    async def search(self, query: str, node: str) -> Findings | None:
        if self._search is None:
            return None
        asker, pricer, results = self._search
        value = self._stored(asker.call_for(query, node), pricer)
        return Findings(tuple(Evidence(**item) for item in value["evidence"]) if value else assumed_evidence(results))

    def _stored(self, call: Call, pricer: Pricer) -> Json | None:
        if value := self._replies.from_run(call.key):
            return value
        if stored := self._replies.from_cache(call.cache_key):
            return stored.value
        self._estimate.count(call, self._method.id, pricer, self._job)
        return None

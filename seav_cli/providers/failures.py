"""One classification of failures for all providers: retry, leave the row unscored, or stop the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from math import isfinite
from typing import Any

from seav_cli.core.errors import Cause, Failure, Retry, StopRun, Unscored
from seav_cli.providers.secrets import scrub_message

LONGEST_WAIT = 600.0

# Vendors' codes and error types, in lower case. They decide before the status does.
_CODES = {
    Cause.QUOTA: "insufficient_quota credit_balance_exhausted organization_spend_limit_exceeded "
    "project_spend_limit_exceeded organization_usage_limit_exceeded exceeded_current_quota_error "
    "billing_error enforced_spend_limit_reached 1113 1308 1310",
    Cause.BAD_KEY: "invalid_api_key api_key_invalid authentication_error unrecognizedclientexception "
    "expiredtokenexception",
    Cause.UNKNOWN_MODEL: "model_not_found 1211",
    Cause.ACCOUNT_RESTRICTED: "account_deactivated access_terminated",
    Cause.FILTERED: "content_filter responsibleaipolicyviolation contentfiltered content_policy_violation "
    "invalid_prompt 1301",
    Cause.CONTEXT_OVERFLOW: "context_length_exceeded exceed_context_size_error request_too_large 1261",
    Cause.MISCONFIGURED: "unsupported_parameter unsupported_value unknown_parameter",
    Cause.RATE_LIMITED: "rate_limit_exceeded rate_limit_error slow_down engine_overloaded_error "
    "overloaded_error throttlingexception maxlag ratelimited 1302 1305",
}
_CAUSE_OF_CODE = {code: cause for cause, codes in _CODES.items() for code in codes.split()}

# For vendors that give no code. They are tried on client errors only.
_PHRASES = {
    Cause.CONTEXT_OVERFLOW: "maximum context length|exceeds the available context size|prompt is too long|"
    "exceeds the maximum number of tokens allowed|input is too long",
    Cause.BAD_KEY: "api key not valid|api key expired|invalid api key",
    Cause.QUOTA: "credit balance is too low|usage limits|spend limit",
    Cause.UNKNOWN_MODEL: "model identifier is invalid|not a valid model",
    Cause.FILTERED: "high risk|flagged|moderation|guardrail",
    Cause.MISCONFIGURED: "is unsupported|not supported|does not support|unknown name",
}
_CAUSE_OF_STATUS = {
    401: Cause.BAD_KEY,
    402: Cause.QUOTA,
    403: Cause.BAD_KEY,
    404: Cause.UNKNOWN_MODEL,
    405: Cause.MISCONFIGURED,
    408: Cause.TIMEOUT,
    413: Cause.CONTEXT_OVERFLOW,
    429: Cause.RATE_LIMITED,
    432: Cause.QUOTA,
    433: Cause.QUOTA,
    529: Cause.RATE_LIMITED,
}
_CURES = {
    Cause.BAD_KEY: "Check the key in the variable that api_key_env names, and what it may access.",
    Cause.QUOTA: "Add credit, raise the limit or wait for it to reset.",
    Cause.UNKNOWN_MODEL: "Check the model's name and base_url.",
    Cause.ACCOUNT_RESTRICTED: "The vendor has restricted the account; take it up with them.",
    Cause.MISCONFIGURED: "Check base_url, json_mode, token_field, temperature, grounding and extra_body.",
}


def failure_of(cause: Cause, message: str, wait: float | None = None) -> Failure:
    if cause in _CURES:
        return StopRun(cause, f"{message.rstrip('.')}. {_CURES[cause]}")
    if cause in (Cause.RATE_LIMITED, Cause.TIMEOUT):
        return retry_after(cause, message, wait)
    return Unscored(cause, message)


def retry_after(cause: Cause, message: str, wait: float | None) -> Failure:
    if wait is not None and wait > LONGEST_WAIT:
        return failure_of(Cause.QUOTA, f"{message.rstrip('.')}. The provider asks for a wait of {wait:.0f} s")
    return Retry(cause, message, wait)


def classify(status: int, headers: Mapping[str, str], body: Any) -> Failure:
    """Classify an error reply. `body` is parsed JSON or text, and the status may be 200."""
    error = _error_of(body)
    codes = _codes(error, headers)
    text = str(error.get("message") or error.get("info") or error.get("Message") or "no message")
    message = f"HTTP {status}: {' '.join(scrub_message(text).split())[:300]}"
    if status == 200 and isinstance(error.get("code"), int) and 400 <= error["code"] < 600:
        status = error["code"]
    wait = _wait(headers, error)

    cause = _cause(status, codes, text.lower(), error)
    advice = headers.get("x-should-retry")
    if cause is None:
        transient = advice == "true" or status in (409, 424) or status >= 500
        failure = (
            retry_after(Cause.PROVIDER_ERROR, message, wait) if transient else Unscored(Cause.PROVIDER_ERROR, message)
        )
    else:
        failure = failure_of(cause, message, wait)
    if isinstance(failure, Retry) and advice == "false":
        return Unscored(failure.cause, failure.message)
    return failure


def _cause(status: int, codes: list[str], text: str, error: dict[str, Any]) -> Cause | None:
    violations = [v for detail in _details(error) for v in detail.get("violations") or ()]
    if any("PerDay" in str(violation.get("quotaId")) for violation in violations if isinstance(violation, dict)):
        return Cause.QUOTA
    coded = {_CAUSE_OF_CODE[code] for code in codes if code in _CAUSE_OF_CODE}
    if coded:
        return next(cause for cause in _CODES if cause in coded)
    if 300 <= status < 400:
        return Cause.MISCONFIGURED
    for cause, phrases in _PHRASES.items():
        if (status in (200, 400, 403, 422) or cause == Cause.CONTEXT_OVERFLOW) and re.search(phrases, text):
            return cause
    return _CAUSE_OF_STATUS.get(status)


def _error_of(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return {"message": body}
    error = body.get("error") or body.get("detail") or body
    if isinstance(error, dict) and isinstance(error.get("error"), str):
        return {"message": error["error"]}
    return error if isinstance(error, dict) else {"message": error}


def _details(error: dict[str, Any]) -> list[dict[str, Any]]:
    details = error.get("details")
    return [item for item in (details if isinstance(details, list) else [details]) if isinstance(item, dict)]


def _codes(error: dict[str, Any], headers: Mapping[str, str]) -> list[str]:
    inner = error.get("innererror")
    codes = [error.get("code"), error.get("type"), headers.get("x-amzn-errortype", "").split(":")[0]]
    codes += [detail.get(name) for detail in _details(error) for name in ("reason", "error_code")]
    codes += [inner.get("code")] if isinstance(inner, dict) else []
    return [str(code).lower() for code in codes if code]


def _wait(headers: Mapping[str, str], error: dict[str, Any]) -> float | None:
    delays = [str(detail["retryDelay"]).removesuffix("s") for detail in _details(error) if "retryDelay" in detail]
    stated = [(headers.get("retry-after-ms"), 1000), (headers.get("retry-after"), 1), *((d, 1) for d in delays)]
    for text, per_second in stated:
        with suppress(TypeError, ValueError):
            if isfinite(seconds := float(text or "") / per_second):
                return max(0.0, seconds)
    with suppress(TypeError, ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None

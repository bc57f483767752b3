"""The settings that lower packages read. `config` assembles them into one tree."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from seav_cli.core.records import SUCCESS_THRESHOLD


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


class MethodOptions(Options):
    """How SEAV grades. The defaults are the `default` profile."""

    threshold: float = Field(SUCCESS_THRESHOLD, ge=0, le=1)
    stop_on_refusal: bool = True
    hide_order: bool = True
    order_check: Literal["code", "judge"] = "code"
    show_other_text: bool = True


class AnyAnswerOptions(Options):
    """Rows whose `column` holds one of `values` are judged on refusal alone."""

    column: str | None = None
    values: tuple[str, ...] = ()


class DataOptions(Options):
    limit: int | None = Field(None, ge=1)

"""`--estimate-cost`: token usage priced from the settings, or else from the catalogue of genai-prices."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from evalpress.format.models import Usage
from evalpress.format.validation import respelled
from evalpress.settings.defaults import Price

# A prefix that says the model ran on the user's own machine, or is a mock, is not a reseller to look behind.
_OWN_MACHINE = re.compile(
    r"hf|mockllm|(hosted_)?vllm|sglang|lm[-_]?studio|llamafile|mlx|(local|ollama|llama[-_.]?cpp|transformer).*"
)
_BEDROCK_ID = re.compile(r"([a-z]+\.)?(amazon|anthropic|cohere|deepseek|meta|mistral|openai|qwen)\.")


class Tokens(NamedTuple):
    input: float
    output: float
    cache_read: float
    cache_write: float


Rate = Callable[[Tokens, int, datetime], float | None]
"""USD for tokens that were used over a number of requests, at a time. None if a needed price is missing."""


class Pricer:
    def __init__(self, prices: Mapping[str, Price]) -> None:
        self._own = {model.lower(): price for model, price in prices.items()}
        self._rates: dict[str, Rate | None] = {}
        self._unpriced: dict[str | None, None] = {}

    def estimate(self, record: dict[str, Any], model: str | None, at: datetime) -> None:
        """Leaves alone a record that has a cost, or no tokens."""
        usage = respelled(Usage, record.get("usage") or {})
        tokens = Tokens(*(usage.get(f"{kind}Tokens", 0) for kind in ("input", "output", "cacheRead", "cacheWrite")))
        if "costUSD" in usage or "estimatedCostUSD" in record or not any(tokens):
            return
        if model and model not in self._rates:
            self._rates[model] = self._find(model)
        rate = self._rates[model] if model else None
        cost = rate(tokens, usage.get("requests", 0), at) if rate else None
        if cost is None:
            self._unpriced[model] = None
        else:
            record["estimatedCostUSD"] = round(cost, 10)

    def _find(self, model: str) -> Rate | None:
        for _, name in _readings(model):
            if price := self._own.get(model.lower()) or self._own.get(name):
                return partial(_own_cost, price)
        from genai_prices.data_snapshot import get_snapshot

        for provider, name in _readings(model):
            with suppress(LookupError):
                return partial(_catalogue_cost, get_snapshot().find_provider_model(name, None, provider, None)[1])
        return None

    def warnings(self) -> Iterator[str]:
        for model in self._unpriced:
            if model is None:
                yield "Runs that name no model got no estimated cost. Name it with --model."
                continue
            near = [] if self._rates[model] else self._near_matches(model)
            yield (
                f'No {"full " if self._rates[model] else ""}price is known for "{model}", so it got no estimated cost.'
                + (f" Near matches: {', '.join(near)}." if near else "")
                + f' Set input and output, in USD for a million tokens, under [prices."{model}"] in evalpress.toml.'
            )

    def _near_matches(self, model: str) -> list[str]:
        from genai_prices.data_snapshot import get_snapshot

        names = {each.id for provider in get_snapshot().providers for each in provider.models if "/" not in each.id}
        return difflib.get_close_matches(model.lower().rpartition("/")[2], sorted(names | self._own.keys()))


def _readings(model: str) -> Iterator[tuple[str | None, str]]:
    """Each way to read a name such as `openrouter/openai/gpt-4o` or `openai:chat:gpt-4o` as provider and model."""
    name = model.lower()
    cuts = [cut.start() for cut in re.finditer("[/:]", name)]
    for cut in cuts:
        yield name[: cuts[0]], name[cut + 1 :]
    if not cuts or not _OWN_MACHINE.fullmatch(name[: cuts[0]]):
        yield None, name[cuts[-1] + 1 :] if cuts and name[cuts[-1]] == "/" else name
    if _BEDROCK_ID.match(name):
        yield "aws", name


def _own_cost(price: Price, tokens: Tokens, requests: int, at: datetime) -> float | None:
    cached = [price.input if rate is None else rate for rate in (price.cache_read, price.cache_write)]
    pairs = [(count, rate) for count, rate in zip(tokens, (price.input, price.output, *cached), strict=True) if count]
    return None if any(rate is None for _, rate in pairs) else sum(count * (rate or 0) for count, rate in pairs) / 1e6


def _catalogue_cost(model: Any, tokens: Tokens, requests: int, at: datetime) -> float | None:
    """Tiers go by the size of one request, not of a whole attempt, so without a count of requests the lowest holds."""
    prompt = (tokens.input + tokens.cache_read + tokens.cache_write) / requests if requests else 0
    listed = model.get_prices(at)

    def rate(name: str) -> float | None:
        price = getattr(listed, f"{name}_mtok", None)
        if tiers := getattr(price, "tiers", None):
            price = next((tier.price for tier in reversed(tiers) if prompt > tier.start), getattr(price, "base", None))
        return None if price is None else float(price)

    cost = _own_cost(Price(*map(rate, Tokens._fields)), tokens, requests, at)
    fee = float(getattr(listed, "requests_kcount", None) or 0) / 1000
    return None if cost is None else cost + fee * max(requests, 1)

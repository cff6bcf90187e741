"""Numbers and prices as they are typed in a cell, in any locale."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cpulab_parsers import numbers

_PERIODS = {"hour": "h|hr|hour", "day": "d|day", "month": "mo|mon|month", "year": "y|yr|year|annum"}
_PER = re.compile(
    rf"(?:/|\bper\b|\ban?\b)\s*({'|'.join(_PERIODS.values())})\b\.?|\b(hour|month|year)ly\b", re.I
)
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # nobody types 0,384 for 384
_PRICE = re.compile(r"(\D*?)\s*([.,]?\d(?:[\d.,\s'’]*\d)?)(?:[.,]-+)?\s*(\D*)", re.I)
# Everyday names that are not in Babel's data.
_NICKNAMES = {"rmb": "CNY", "元": "CNY", "yuan": "CNY", "円": "JPY", "руб": "RUB", "euro": "EUR"}


class Price(NamedTuple):
    amount: float
    currency: str | None
    period: str | None


def numeral(cell: str) -> str:
    """Full-width digits and a spreadsheet's exponent form, as plain digits."""
    cell = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"\d([.,]\d+)?e[+-]?\d\d?", cell, re.IGNORECASE):
        return f"{float(cell.replace(',', '.')):.12f}"
    return cell


def number(cell: str, mark: str | None) -> float:
    """A positive number, perhaps with grouped digits. `mark` settles one such as 1,200."""
    digits = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell))
    if mark is None and _EITHER_WAY.fullmatch(digits):
        either = f"{re.sub('[.,]', '', digits)} or {digits}0"
        raise ValueError(f"the mark may group thousands or start decimals; write it as {either}")
    if not (value := numbers.number(digits, mark if _EITHER_WAY.fullmatch(digits) else None)):
        raise ValueError("not a positive number")
    return value


def count(cell: str) -> int:
    """A positive whole number."""
    value = number(cell, "," if re.fullmatch(r"\d+\.(?!000)\d{3}", cell) else ".")
    if value % 1:
        raise ValueError("not a whole number, such as 1024")
    return int(value)


def price(cell: str, mark: str | None) -> Price:
    """An amount with the currency and period that stand beside it, as in $0.38/hr."""
    text, per = split_period(numeral(cell))
    parts = _PRICE.fullmatch(text)
    if not parts or re.search("[-−(]", parts[1]):
        raise ValueError("not a positive number")
    signs = [currency(sign) for sign in (parts[1], parts[3]) if sign]
    return Price(number(parts[2], mark), one_currency(signs), per)


def split_period(text: str) -> tuple[str, str | None]:
    """The text without its "/hr" or "per month", and that period's name."""
    if not (per := _PER.search(text)):
        return text, None
    return text.replace(per[0], "").strip(), period(per[1] or per[2])


def period(word: str) -> str:
    for name, words in _PERIODS.items():
        if re.fullmatch(words, word, re.IGNORECASE):
            return name
    raise ValueError(f"not one of {', '.join(_PERIODS)}")


def currency(sign: str) -> str:
    """A currency's code in capitals, or its symbol as it was written."""
    from babel.numbers import is_currency

    sign = unicodedata.normalize("NFKC", sign).strip()
    if code := _NICKNAMES.get(sign.casefold().rstrip("s.")):
        return code
    if is_currency(sign.upper()):
        return sign.upper()
    is_symbol = re.fullmatch(r"[A-Z]{0,3}\W", sign) and unicodedata.category(sign[-1]) == "Sc"
    if is_symbol or (sign.upper() not in ("K", "M") and _codes(sign)):  # 12k is no price in kwacha
        return sign
    raise ValueError(f"{sign!r} is not a currency; write the amount in full, as in 1200 USD")


def one_currency(signs: Iterable[str]) -> str | None:
    """The currency that all these signs can stand for: $ and USD are one, but $ and € are not."""
    distinct = list(dict.fromkeys(signs))
    if len(distinct) > 1 and not set.intersection(*map(_codes, distinct)):
        raise ValueError(f"the prices mix {' and '.join(distinct)}; convert them to one currency")
    return max(distinct, key=len, default=None)


def _codes(sign: str) -> set[str]:
    wanted = sign.casefold().rstrip(".")
    return {code for code, signs in _signs().items() if wanted in signs}


@cache
def _signs() -> dict[str, set[str]]:
    """How each currency is written, in English and at home. Loading these takes a second."""
    from babel import Locale, UnknownLocaleError, numbers
    from babel.core import get_global

    signs: dict[str, set[str]] = {}
    for territory in get_global("territory_currencies"):
        for code in numbers.get_territory_currencies(territory):
            if code in signs and not code.startswith(territory):
                continue
            written = [code, *(numbers.get_currency_symbol(code, own) for own in ("en", "en_001"))]
            with suppress(UnknownLocaleError):
                written.append(numbers.get_currency_symbol(code, Locale.parse(f"und_{territory}")))
            spelt = (unicodedata.normalize("NFKC", sign).casefold().rstrip(".") for sign in written)
            signs.setdefault(code, set()).update(spelt)
    return signs

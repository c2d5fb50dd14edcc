"""The words that values are written in."""

from typing import Literal, TypeVar

_Meaning = TypeVar("_Meaning")
_Kind = Literal["percent", "duration", "measure"]


def _spellings(table: dict[str, _Meaning]) -> dict[str, _Meaning]:
    """Keys list spellings between commas. A final + stands for the singular and the plural."""
    return {
        spelling: meaning
        for names, meaning in table.items()
        for name in names.split(",")
        for spelling in (name.removesuffix("+"), name.replace("+", "s"))
    }


def _numbered(names: str, first: int, step: int = 1) -> dict[str, int]:
    return _spellings({name: first + step * place for place, name in enumerate(names.split())})


MONTHS = _numbered(
    "january,jan february,feb march,mar april,apr may june,jun july,jul august,aug september,sept,sep "
    "october,oct november,nov december,dec",
    1,
)
NUMBER_WORDS = _numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    0,
) | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
ORDINALS = _numbered("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1)
SCALES = _spellings(
    {"dozen": 12, "hundred": 100, "thousand,k": 1e3, "million": 1e6, "billion,bn": 1e9, "trillion": 1e12}
)

CURRENCIES: dict[str, tuple[str, float]] = _spellings(
    {
        "$,us$,usd,dollar+,us dollar+": ("USD", 1),
        "cent+,¢": ("USD", 0.01),
        "€,eur,euro+": ("EUR", 1),
        "£,gbp,pound+": ("GBP", 1),
        "pence,p": ("GBP", 0.01),
        "¥,jpy,yen": ("JPY", 1),
        "₹,inr,rupee+": ("INR", 1),
        "chf,franc+": ("CHF", 1),
        "cny,yuan": ("CNY", 1),
        "cad": ("CAD", 1),
        "aud": ("AUD", 1),
    }
)

# Kind, base unit, and the least and most of the base that one unit can be.
UNITS: dict[str, tuple[_Kind, str, float, float]] = _spellings(
    {
        "%,percent,per cent": ("percent", "%", 1, 1),
        "ms,millisecond+": ("duration", "day", 1 / 86_400_000, 1 / 86_400_000),
        "second+,sec+": ("duration", "day", 1 / 86_400, 1 / 86_400),
        "minute+,min+": ("duration", "day", 1 / 1440, 1 / 1440),
        "hour+,hr+,h,business hour+,working hour+": ("duration", "day", 1 / 24, 1 / 24),
        "day+,calendar day+,consecutive day+,paid day+,full day+,night+": ("duration", "day", 1, 1),
        "business day+,working day+,work day+,workday+,weekday+": ("duration", "working day", 1, 1),
        "week+,wk+": ("duration", "day", 7, 7),
        "fortnight+": ("duration", "day", 14, 14),
        "month+,calendar month+": ("duration", "day", 30, 30.44),
        "year+,yr+,calendar year+": ("duration", "day", 365, 365.25),
        "decade+": ("duration", "day", 3650, 3653),
        "kb,kilobyte+": ("measure", "byte", 1e3, 2**10),
        "mb,mib,megabyte+": ("measure", "byte", 1e6, 2**20),
        "gb,gib,gigabyte+": ("measure", "byte", 1e9, 2**30),
        "tb,tib,terabyte+": ("measure", "byte", 1e12, 2**40),
        "mm,millimetre+,millimeter+": ("measure", "metre", 0.001, 0.001),
        "cm,centimetre+,centimeter+": ("measure", "metre", 0.01, 0.01),
        "m,metre+,meter+": ("measure", "metre", 1, 1),
        "km,kilometre+,kilometer+": ("measure", "metre", 1000, 1000),
        "inch,inches": ("measure", "metre", 0.0253, 0.0255),
        "ft,foot,feet": ("measure", "metre", 0.304, 0.3056),
        "mi,mile+": ("measure", "metre", 1600, 1615),
        "mcg,microgram+": ("measure", "gram", 1e-6, 1e-6),
        "mg,milligram+": ("measure", "gram", 0.001, 0.001),
        "g,gram+": ("measure", "gram", 1, 1),
        "kg,kilo+,kilogram+": ("measure", "gram", 1000, 1000),
        "tonne+": ("measure", "gram", 1e6, 1e6),
        "lb+": ("measure", "gram", 450, 460),
        "ml,millilitre+,milliliter+": ("measure", "litre", 0.001, 0.001),
        "litre+,liter+": ("measure", "litre", 1, 1),
    }
)

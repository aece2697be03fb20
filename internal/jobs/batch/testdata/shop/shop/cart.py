import os
from decimal import Decimal


def total(prices: list[str]) -> Decimal:
    return sum(map(Decimal, prices), Decimal(0))

import datetime


def number(serial: int) -> str:
    return f"{datetime.datetime.utcnow():%Y}-{serial:04}"

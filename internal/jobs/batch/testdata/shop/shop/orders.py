import datetime

OPENED = datetime.datetime(2020, 1, 1)


def days_open() -> int:
    return (datetime.datetime.utcnow() - OPENED).days


def state(parcel: str | None) -> str:
    return "waiting" if parcel == None else "sent"

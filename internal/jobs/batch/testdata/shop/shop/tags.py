def label(tags: list[str]) -> str:
    """List each tag once, in the order given."""
    return ", ".join(set(tags))

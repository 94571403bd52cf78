"""Access rules, for the IMAP policies that tests write."""

from typing import Any

OPEN = {"allow_glob": "*"}
CLOSED = {"deny_glob": "*"}


def rules(*items: dict[str, str]) -> dict[str, Any]:
    return {"folder_access": {"rules": list(items)}}

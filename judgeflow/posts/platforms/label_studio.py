"""Label Studio's tasks. Each annotation is a vote, and its free text a reconstruction."""

from typing import Any

from judgeflow.posts.record import Record, cell, dig, listed


def read(item: dict[str, Any]) -> list[Record] | None:
    if not (isinstance(item.get("data"), dict) and item.keys() & {"annotations", "predictions"}):
        return None
    cells = {name: cell(value) for name, value in item["data"].items()}
    if not cells.keys() & {"id", "id_str", "tweet_id"} and "id" in item:
        cells["id"] = cell(item["id"])
    done = [each for each in listed(item.get("annotations")) if not dig(each, "was_cancelled")]
    for number, annotation in enumerate(done, 1):
        for result in listed(dig(annotation, "result")):
            for column, field in (("label", "choices"), ("implicit", "text")):
                if value := dig(result, "value", field, 0):
                    cells.setdefault(f"ann{number}_{column}", cell(value))
    return [Record(cells)]

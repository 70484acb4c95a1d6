"""Find the unstated part of an argument in a tweet, and write it out."""

TYPE_CHECKING = False  # not from `typing`: the command cannot catch Ctrl-C while this file loads

if TYPE_CHECKING:
    from judgeflow.api import (
        cache_export,
        cache_import,
        claims,
        classify,
        compare,
        match,
        review,
        run,
        score,
    )
    from judgeflow.errors import StorageError, UserError
    from judgeflow.records import Detection, Result

__all__ = [
    "Detection",
    "Result",
    "StorageError",
    "UserError",
    "cache_export",
    "cache_import",
    "claims",
    "classify",
    "compare",
    "match",
    "review",
    "run",
    "score",
]
__version__ = "0.4.0"


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'judgeflow' has no attribute '{name}'")
    from judgeflow import api, errors, records

    return next(getattr(each, name) for each in (api, errors, records) if hasattr(each, name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

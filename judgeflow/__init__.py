"""Find the unstated part of an argument in a tweet, and write it out."""

from judgeflow.api import classify, run, score
from judgeflow.errors import StorageError, UserError
from judgeflow.records import Detection, Result

__all__ = ["Detection", "Result", "StorageError", "UserError", "classify", "run", "score"]
__version__ = "0.2.0"

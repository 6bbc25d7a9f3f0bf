"""Ask files, databases and data frames in plain English, and get answers tied to their cells.

>>> talk = tieout.Conversation("sales.xlsx", {"targets": frame})
>>> talk.ask("total sales in 2024").value
"""

from ._conversation import Conversation
from ._native import Error, __version__
from ._reply import Alternative, Evidence, Reason, Reasoning, ReasoningStep, Reply, Step

__all__ = [
    "Alternative",
    "Conversation",
    "Error",
    "Evidence",
    "Reason",
    "Reasoning",
    "ReasoningStep",
    "Reply",
    "Step",
    "__version__",
]

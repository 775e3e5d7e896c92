"""Keeps a language model's replies on disk, so that an interrupted scoring loses none.

    FOLDER/<digest of the request>.json                        one reply
    FOLDER/unfinished/<digest of a scoring>/<digest of messages>   an empty marker

A marker says that a scoring has received the reply to those messages. When the scoring finishes,
its markers are removed, and its replies stay.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gscan_agents.zoo.llm.completion import Completion, Messages
from gscan_env import GscanError
from gscan_env.chat import CUT_OFF, REFUSED, read_reply
from gscan_env.toolkit import atomic_write

_FORMAT = "gscan-env reply"
_VERSION = 2


def digest(value: Any) -> str:
    """Return the SHA-256 of plain data, in hexadecimal."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class ReplyCache:
    """The replies of one server, by their request.

    Args:
        folder: where the replies are stored.
        url: the server's address.
        seed: tells apart the samples that different seeds draw for one request.
    """

    def __init__(self, folder: Path, url: str, seed: int) -> None:
        self._folder = folder
        self._url = url
        self._seed = seed
        self._markers: Path | None = None  # the folder of the scoring in progress
        self._resumable: set[str] = set()

    def check_writable(self) -> None:
        """Raise if no reply could be stored. Call this first, so that none is paid for and lost."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if not os.access(self._folder, os.W_OK):
            raise GscanError(
                f"cannot cache replies in {self._folder}; set replies to another folder"
            )

    def begin_scoring(self, description: Any) -> None:
        """Begin a scoring. If one with an equal description was interrupted, take it up."""
        self._markers = self._folder / "unfinished" / digest([self._url, self._seed, description])
        self._resumable = {marker.name for marker in self._markers.glob("*")}

    def is_resumable(self, messages: Messages) -> bool:
        """Whether the interrupted scoring received a reply to these messages."""
        return bool(self._resumable) and digest(messages) in self._resumable

    def restart_scoring(self) -> None:
        """Forget which replies the scoring has received, so that none of them is resumed."""
        self._resumable = set()
        if self._markers:
            shutil.rmtree(self._markers, ignore_errors=True)

    def end_scoring(self) -> None:
        """Mark the scoring as finished."""
        self.restart_scoring()
        self._markers = None

    def name(self, fields: Mapping[str, Any], messages: Messages) -> str:
        """Return the digest of a request. Stored replies are found by it, so it must not change."""
        question = messages[0]["content"] if len(messages) == 1 else messages
        request = [self._url, fields, question]
        # At a temperature of 0, the seed makes no difference to the reply.
        if self._seed and fields.get("temperature") != 0:
            request.append(self._seed)
        return digest(request)

    def load(self, fields: Mapping[str, Any], messages: Messages) -> Completion | None:
        """Return the stored reply to a request, or None if there is no usable one."""
        try:
            stored = json.loads(self._path(fields, messages).read_bytes())
            if stored["format"] != _FORMAT or stored["version"] > _VERSION:
                return None
            completion = Completion.model_validate(stored)
        except (OSError, ValueError, LookupError, TypeError):
            return None  # it is missing or damaged, and can be asked for again
        # Earlier releases also stored replies that the server had ended with an error.
        return completion if _is_reusable(completion, fields, messages) else None

    def store(self, fields: Mapping[str, Any], messages: Messages, completion: Completion) -> None:
        """Store the newest reply to a request, in place of any older one."""
        path = self._path(fields, messages)
        if not _is_reusable(completion, fields, messages):
            path.unlink(missing_ok=True)  # an older reply may be from other weights
            return

        stored = {"format": _FORMAT, "version": _VERSION} | completion.model_dump()
        with atomic_write(path) as file:
            file.write(json.dumps(stored).encode())
        if self._markers:
            self._markers.mkdir(parents=True, exist_ok=True)
            (self._markers / digest(messages)).touch()

    def _path(self, fields: Mapping[str, Any], messages: Messages) -> Path:
        return self._folder / f"{self.name(fields, messages)}.json"


def _is_reusable(completion: Completion, fields: Mapping[str, Any], messages: Messages) -> bool:
    """Whether a reply is worth keeping. One that the server spoiled may go better next time."""
    reply = completion.as_reply()
    if reply.failed or completion.prompt_was_cut(messages):
        return False

    if reply.finish_reason == "length":
        # The user's own limit would cut it again, but a limit of the server can be raised.
        own_limit = fields.get("max_completion_tokens") or fields.get("max_tokens")
        if not own_limit:
            return False
        return (completion.completion_tokens or own_limit) >= own_limit
    return bool(reply.text) and read_reply(reply) not in (CUT_OFF, REFUSED)

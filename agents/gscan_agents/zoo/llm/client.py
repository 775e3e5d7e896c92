"""Sends one request to an OpenAI-compatible server, and tries again if the server fails."""

import json
import os
import threading
import warnings
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from gscan_agents.zoo.llm.completion import Completion, Messages, is_context_overflow
from gscan_env import GscanError
from gscan_env.toolkit import require_extra

_OPENAI_HOST = "api.openai.com"
_OPENAI_KEY = "OPENAI_API_KEY"
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
# The only headers that another server than OpenAI's gets, besides its own key.
_PLAIN_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
}
# A shorter key is a placeholder. It may well be a word of a reply, so it is not hidden.
_SHORTEST_SECRET = 8
_LONGEST_ERROR = 300  # characters of a server's error that are shown

_BAD_REQUEST = (400, 413, 422)
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_BAD_KEY = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
# The error codes with which a server's filter rejects a prompt.
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")

# The pause before a retry doubles each time, from the first to the longest. Both are in seconds.
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 8.0
# The openai library may give up if a server asks it to wait for more seconds than this.
_LIBRARY_WAIT = 60


class FieldsChangedError(Exception):
    """The server wants the request in another form, which `Client.fields` now has."""


class _TryAgainError(Exception):
    """A failure that may pass. `seconds` is the wait that the server asked for, if any."""

    def __init__(self, problem: str, seconds: float | None = None) -> None:
        super().__init__(problem)
        self.seconds = seconds


class Client:
    """A connection to one server. Several threads may use it at once.

    Args:
        base_url: the server's address, as in http://localhost:8000/v1.
        key_variable: the environment variable that holds the server's key.
        fields: all that a request holds besides the messages, such as `model`.
        retries: how often a failed request is sent again.
        timeout: the seconds that one request may take.
    """

    def __init__(
        self,
        base_url: str,
        key_variable: str | None,
        fields: Mapping[str, Any],
        retries: int,
        timeout: float,
    ) -> None:
        require_extra("llm", "scoring a language model")
        import openai

        address = urlsplit(base_url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise GscanError("base_url must be an address such as http://localhost:8000/v1")
        if address.username or address.password or address.query:
            raise GscanError(
                "base_url goes into the result, so it may hold no key; set key_variable"
            )
        encrypted = address.scheme == "https"
        is_openai = encrypted and address.netloc.removesuffix(":443") == _OPENAI_HOST

        self.url = base_url.rstrip("/")
        self.fields = dict(fields)
        self.stopping = threading.Event()
        """Set this to make every request that waits for a retry give up."""
        self._retries = retries
        self._key = _read_key(key_variable, is_openai)

        # A proxy cannot reach a local server, and could read a key that is not encrypted.
        key_is_readable = bool(self._key) and not encrypted
        use_proxy = address.hostname not in _LOCAL_HOSTS and not key_is_readable
        http_client = openai.DefaultHttpxClient(
            trust_env=use_proxy,
            follow_redirects=False,
            event_hooks={"request": [] if is_openai else [self._strip_headers]},
        )
        self._openai = openai.OpenAI(
            base_url=base_url,
            api_key=self._key or "none",
            max_retries=retries,
            timeout=timeout,
            http_client=http_client,
        )

    def ask(self, fields: dict[str, Any], messages: Messages) -> Completion:
        """Return the model's reply to some messages.

        `fields` is the value of `self.fields` that the caller has read. Another thread may replace
        that at any time, and the caller must know what was sent in order to cache the reply.

        The openai library retries lost connections and error statuses. This adds the failures
        that it misses: an error that comes with the status 200, and a very long wait.

        Raises:
            FieldsChangedError: if the request has to be made again with the new `fields`.
            GscanError: if the request fails for good. A failure is never returned as a reply.
        """
        retries_left = self._retries
        pause = _FIRST_PAUSE
        while True:
            try:
                return self._ask_once(fields, messages)
            except _TryAgainError as error:
                if retries_left and error.seconds:
                    warnings.warn(
                        f"the server asks us to wait {error.seconds} seconds", stacklevel=1
                    )
                if not retries_left or self.stopping.wait(error.seconds or pause):
                    raise self._failure(str(error), "Check the server") from None
            retries_left -= 1
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _ask_once(self, fields: dict[str, Any], messages: Messages) -> Completion:
        import openai

        try:
            # The answer is taken as text, because servers depart from the library's types.
            request = fields | {"messages": messages}
            text = self._openai.post("/chat/completions", body=request, cast_to=str)
        except openai.APIStatusError as error:
            return self._handle_status(error, fields)
        except openai.APIError as error:
            raise self._failure(str(error)) from None

        try:
            body = json.loads(self._without_key(text))
            error_in_body = body.get("error") or body["choices"][0].get("error")
            if error_in_body:
                return self._handle_error_in_body(str(error_in_body))
            completion = Completion.from_response(body)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self._failure(f"its answer is not a chat completion: {text}") from None

        if not completion.finish_reason or completion.as_reply().failed:
            raise _TryAgainError(
                f"the server ended the reply with finish_reason={completion.finish_reason!r}"
            )
        return completion

    def _handle_error_in_body(self, problem: str) -> Completion:
        """Deal with an error that came with the status 200, as some gateways send theirs."""
        if is_context_overflow(problem):
            return self._rejected("model_length", problem)
        raise _TryAgainError(problem)

    def _handle_status(self, error: Any, fields: dict[str, Any]) -> Completion:
        """Deal with an error status that the openai library has given up on."""
        status = error.status_code
        problem = f"{status} {error.body or ''}"

        if status in _BAD_REQUEST:
            # These two concern one example, and would come back on every rerun.
            if is_context_overflow(problem):
                return self._rejected("model_length", problem)
            if error.code in _FILTER_CODES:
                return self._rejected("content_filter", problem)
            self._adapt_fields(fields, problem)

        wait = error.response.headers.get("retry-after", "")
        if status in _BUSY and wait.isdecimal() and int(wait) > _LIBRARY_WAIT:
            raise _TryAgainError(problem, int(wait))

        if status in _BAD_KEY:
            way_out = (
                f"{_OPENAI_KEY} goes to OpenAI alone; name another server's key with "
                "--set key_variable=NAME"
            )
            raise self._failure(problem, way_out) from None
        raise self._failure(problem) from None

    def _adapt_fields(self, sent: dict[str, Any], problem: str) -> None:
        """Raise `FieldsChangedError` if the server complains of a field that can be adapted.

        Reasoning models want the token limit under another name, and refuse a temperature of 0.
        """
        fields = dict(sent)
        if "max_tokens" in fields and "max_completion_tokens" in problem:
            fields["max_completion_tokens"] = fields.pop("max_tokens")
        elif fields.get("temperature") == 0 and "temperature" in problem:
            del fields["temperature"]
            warnings.warn("the server refuses a temperature of 0, so it uses its own", stacklevel=1)
        else:
            return

        if self.fields == sent:  # otherwise another thread has adapted them already
            self.fields = fields
        raise FieldsChangedError

    def _rejected(self, finish_reason: str, problem: str) -> Completion:
        return Completion(reply=None, finish_reason=finish_reason, rejection=self._shown(problem))

    def _failure(
        self, problem: str, way_out: str = "Check base_url, model and request"
    ) -> GscanError:
        return GscanError(
            f"the request to {self.url} failed: {self._shown(problem)}. {way_out}. Then run the "
            "same command again, and it goes on from the replies that it has"
        )

    def _shown(self, problem: str) -> str:
        """Return a server's error as it may be printed and stored."""
        return self._without_key(problem)[:_LONGEST_ERROR]

    def _without_key(self, text: str) -> str:
        """Hide the key in a text from the server, which may quote the request's headers."""
        if len(self._key) < _SHORTEST_SECRET:
            return text
        return text.replace(self._key, "[the key]")

    def _strip_headers(self, request: Any) -> None:
        """Remove the ids and tokens that the openai library takes from the environment."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"


def _read_key(key_variable: str | None, is_openai: bool) -> str:
    """Return the server's key, or "" if it has none. Only OpenAI gets OpenAI's by default."""
    if key_variable:
        key = os.environ.get(key_variable, "").strip()
        if not key:
            raise GscanError(
                "key_variable must name a variable of the environment that holds a key"
            )
        return key
    if is_openai:
        return os.environ.get(_OPENAI_KEY, "").strip()
    return ""

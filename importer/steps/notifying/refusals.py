"""What a receiver said when it did not take a webhook or a mail."""

from dataclasses import dataclass


@dataclass
class WebhookRefused(Exception):
    status: int
    pause: float  # the seconds that its Retry-After asks for, or 0


@dataclass
class MailRefused(Exception):
    """The mail did not go to every recipient."""

    reached: list[str]
    unreached: list[str]
    cause: Exception | None  # None if the server refused the addresses themselves

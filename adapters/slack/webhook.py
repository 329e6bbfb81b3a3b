"""The route on which Slack delivers over HTTP."""

import logging

from fastapi import APIRouter, HTTPException, Request, Response
from slack_bolt.adapter.starlette.async_handler import to_async_bolt_request, to_starlette_response
from slack_bolt.async_app import AsyncApp
from slack_sdk.signature import SignatureVerifier

log = logging.getLogger(__name__)


class Webhook:
    def __init__(self, signing_secret: str) -> None:
        self._verifier = SignatureVerifier(signing_secret.strip())
        self._app: AsyncApp | None = None
        self._has_warned = False
        self.router = APIRouter()
        self.router.add_api_route("/slack/events", self._deliver, methods=["POST"], include_in_schema=False)

    async def open(self, app: AsyncApp) -> None:
        self._app = app

    async def close(self) -> None:
        self._app = None

    def problem(self) -> str | None:
        return None if self._app else "Slack is not connected."

    async def _deliver(self, request: Request) -> Response:
        body = await request.body()
        if not self._is_signed(request, body):
            self._warn_once()
            raise HTTPException(401, "The signature is wrong or too old.")
        if not self._app:
            raise HTTPException(503, "The bot is not ready.")  # Slack will try again
        return to_starlette_response(await self._app.async_dispatch(to_async_bolt_request(request, body)))

    def _warn_once(self) -> None:
        """No call can check a signing secret, so this is the only sign of a wrong one."""
        if not self._has_warned:
            self._has_warned = True
            log.warning("A request failed Slack's signature check: check SLACK_SIGNING_SECRET and the clock.")

    def _is_signed(self, request: Request, body: bytes) -> bool:
        try:
            return self._verifier.is_valid_request(body, dict(request.headers))
        except (ValueError, TypeError, OverflowError):  # the body, timestamp or signature is garbage
            return False

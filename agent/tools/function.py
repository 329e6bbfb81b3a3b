"""Makes a tool of a plain function."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel, create_model

from agent.errors import InputError
from agent.reading.document import Document
from agent.reading.reader import Reader
from agent.tools.showing import present_returned
from agent.tools.tool import Tool, ToolContext


class FunctionTool(Tool[BaseModel]):
    """Whatever the function returns becomes a source, and is cited and checked like any page."""

    shares_room = True

    def __init__(self, function: Callable[..., Any], reader: Reader) -> None:
        self._function, self._reader = function, reader
        self.name = function.__name__
        self.description = inspect.getdoc(function) or ""
        if not self.description:
            raise InputError(f"The tool {self.name} needs a docstring that tells the model what it is for.")
        fields: dict[str, Any] = {
            name: (
                str if parameter.annotation is parameter.empty else parameter.annotation,
                ... if parameter.default is parameter.empty else parameter.default,
            )
            for name, parameter in inspect.signature(function, eval_str=True).parameters.items()
        }
        self.arguments = create_model(self.name, **fields)

    async def call(self, arguments: BaseModel, context: ToolContext) -> str:
        given = dict(arguments)
        if inspect.iscoroutinefunction(self._function):
            text = str(await self._function(**given))
        else:
            text = str(await asyncio.to_thread(self._function, **given))
        title = f"{self.name}({', '.join(map(str, given.values()))})"
        url = f"tool:{self.name}?{urlencode(given)}"
        return await present_returned(Document(url=url, title=title, text=text), self._reader, context)

from agent.models.chain import ModelChain
from agent.models.protocol import Message
from tests.standins.model import MODEL, OUTAGE, ModelServer, call


async def test_an_outage_moves_on_to_the_next_model(monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        server.script(OUTAGE, [call("search", query="tides")])
        reply = await ModelChain(["openai/first", MODEL]).complete([Message(role="user", content="Why?")])
    assert reply.message.tool_calls[0].arguments == '{"query": "tides"}'
    assert "openai/first" in reply.fallback_reason

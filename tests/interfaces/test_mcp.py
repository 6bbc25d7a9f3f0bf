"""`tieout mcp`, called by the official SDK's client."""

import asyncio
import os

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def converse(session):
    async def call(tool, **arguments):
        result = await session.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.structured_content

    assert (await session.initialize()).server_info.name == "tieout"
    tools = {tool.name: tool for tool in (await session.list_tools()).tools}
    assert set(tools) == {"describe", "ask", "sql", "evidence"}
    assert all(tool.description and tool.annotations.read_only_hint for tool in tools.values())
    assert tools["ask"].input_schema["required"] == ["question"]
    assert (await session.call_tool("evidence", {})).is_error

    assert (await call("describe"))["tables"][0]["name"] == "orders"
    south = await call("sql", sql="SELECT SUM(Sales) FROM orders WHERE Region = 'South'")
    assert south["answer"]["value"] == 210
    assert (await call("ask", question="total sales in 2023"))["answer"]["value"] == 321
    assert (await call("ask", question="and in 2024?"))["answer"]["value"] == 711.5
    assert (await call("evidence", turn=south["turn"]))["values"] == [
        {"place": "orders.csv, F5", "column": "Sales", "value": 100},
        {"place": "orders.csv, F8", "column": "Sales", "value": 110},
    ]
    assert (await call("ask", question="what was the weather?", new_conversation=True))["status"] != "answered"
    assert (await session.call_tool("evidence", {"turn": south["turn"]})).is_error


def test_a_client_lists_and_calls_the_tools(tieout, folder):
    async def connect():
        server = StdioServerParameters(command=tieout, args=["mcp", "orders.csv"], cwd=folder, env=dict(os.environ))
        async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
            await converse(session)

    asyncio.run(asyncio.wait_for(connect(), 120))

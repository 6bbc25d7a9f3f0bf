//! The tieout workbench, HTTP API and MCP server.

"""The Model Context Protocol, on its official SDK, which only the extra `mcp` installs."""

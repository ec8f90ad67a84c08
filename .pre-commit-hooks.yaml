- id: mcp-harden
  name: mcp-harden
  description: Finds MCP tool handlers and servers that can fail silently.
  # pre-commit names the files, and has already put unstaged changes aside.
  entry: mcp-harden check --force-ignore
  language: node
  files: \.([cm]?[jt]s|[jt]sx)$
  # One process reads each shared helper once.
  require_serial: true

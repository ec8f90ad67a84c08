export const HELP = `Stops MCP servers from failing silently.

Usage
  mcp-harden [paths]          Migrate: wrap every tool handler and write the runtime file
  mcp-harden check [paths]    Report what can fail silently, and change nothing
  mcp-harden drill -- <cmd>   Fail your server's dependencies, and see what it replies (see drill --help)
  mcp-harden logs [files]     Summarise call logs (see mcp-harden logs --help)

Migrating
  --dry-run                   Print the diff and write nothing
  --no-format                 Do not run the project's formatter on the edited files
  --runtime file|package      Write a runtime file into the project (the default),
                              or import it from mcp-harden/runtime

Checking
  --strict                    Want the wrapper on every handler and server, as the migration does
  --staged                    Judge the files staged in git, as they are staged
  --force-ignore              Skip tests, build output and bundles among named files too, as a hook wants
  --format <name>             stylish (the default), json, github or sarif

Both
  --ignore <pattern>          Skip what matches, in .gitignore syntax; can be repeated
  --wrapper <name>            A function of yours that stands in for harden; can be repeated
  -h, --help
  -v, --version

Paths default to the current folder. Inside a folder, tests, examples, build output, bundles and
whatever .gitignore lists are skipped. A path that you name is taken all the same.

Exit codes
  0  migrated, or nothing to report
  1  check has findings
  2  bad usage, a file that could not be read, parsed or written, or no MCP server found`;

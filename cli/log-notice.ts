import { logFolder } from "../runtime/log/folder.ts";

/** The people who run the server get this file too, so the folder is spelt as it is for any of them. */
export function logNotice(): string {
  const folder = logFolder(process.platform, {}, "/")?.replace(/^\/+/, "~/");
  return `Under stdio, calls are logged to a private file in each user's log folder (${folder}), with the shapes of arguments and not their values. Read it with \`mcp-harden logs\`; MCP_HARDEN_LOG=off turns it off.`;
}

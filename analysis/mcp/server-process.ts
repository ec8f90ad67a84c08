// Whether a file's code runs in the process of an MCP server.
import { parsed, programOf } from "../importers.ts";
import { memoized } from "../maps.ts";
import type { SourceText } from "../source-file.ts";
import { mayRegister, registrationsOf } from "./registrations.ts";
import { mayMakeServer, serversOf } from "./servers.ts";

const holdsServer = memoized((source: SourceText): boolean => {
  const file = (mayMakeServer(source) || mayRegister(source)) && parsed(source);
  return !!file && (serversOf(file).length > 0 || registrationsOf(file).length > 0);
});

/** A client depends on the SDK too, so the program must make a server or register a tool. */
export const runsInServer = (file: SourceText): boolean =>
  holdsServer(file) || programOf(file).some(holdsServer);

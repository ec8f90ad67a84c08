// Signs of a server that the rules cannot see into, read from a file's text without parsing it.
import { specifiersIn } from "../analysis/imports.ts";
import { LIBRARIES, librariesImportedBy } from "../analysis/mcp/libraries.ts";
import type { SourceText } from "../analysis/source-file.ts";
import { RUNTIME_NAME } from "../project/file-kinds.ts";

export interface UnknownServer {
  readonly path: string;
  readonly line: number;
  /** The module that it is built on. Nothing where it answers the protocol itself. */
  readonly framework?: string;
}

/** A test of a request's method, or a table of methods. A client sends `method: "tools/call"` instead. */
const DISPATCH =
  /(?:case|[=!]=)\s*["'`]tools\/call["'`]|["'`]tools\/call["'`]\s*(?::|[=!]=|\(|,\s*(?:async|\(|function))/;
const SERVES_TOOLS =
  /\b(?:new|extends) [\w$.]*(?:Server|M[Cc][Pp])|\b(?:create|define|start)\w{0,40}(?:Server|M[Cc][Pp]|Tool)\w*\s*[(<]|@\w*Tool\(|\.(?:add|register)?[tT]ool\(/;

export function handWrittenServerIn(file: SourceText): UnknownServer | undefined {
  const { text } = file;
  const dispatch = text.includes("tools/call") && /serverInfo|tools\/list/.test(text) && DISPATCH.exec(text);
  return dispatch ? placeOf(file, dispatch.index) : undefined;
}

/** Middleware in front of an SDK's server tests the method too, but leaves the handshake to the SDK. */
export function answersHandshake(file: SourceText): boolean {
  return (
    /\bserverInfo\b/.test(file.text) &&
    /\bprotocolVersion\b/.test(file.text) &&
    librariesImportedBy(file).length === 0
  );
}

export function frameworkServerIn(file: SourceText): UnknownServer | undefined {
  const framework = specifiersIn(file).find((specifier) => isUnknownFramework(specifier, file));
  if (!framework || /mcp_?client/i.test(file.text)) return undefined;
  const use = SERVES_TOOLS.exec(file.text);
  return use ? { ...placeOf(file, use.index), framework } : undefined;
}

function isUnknownFramework(specifier: string, { host, path }: SourceText): boolean {
  return (
    /mcp/i.test(specifier) &&
    /^@?\w[\w./-]*$/.test(specifier) &&
    !specifier.startsWith(RUNTIME_NAME) &&
    !LIBRARIES.some(({ module }) => module.test(specifier)) &&
    !host.peek(specifier, path)
  );
}

function placeOf({ path, text }: SourceText, offset: number): UnknownServer {
  return { path, line: text.slice(0, offset).split("\n").length };
}

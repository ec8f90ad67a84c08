import path from "node:path";
import { specifiersIn } from "../analysis/imports.ts";
import { LIBRARIES } from "../analysis/mcp/libraries.ts";
import { mayRegister, registrationsOf } from "../analysis/mcp/registrations.ts";
import { mayMakeServer, serversOf } from "../analysis/mcp/servers.ts";
import type { SourceFile, SourceText } from "../analysis/source-file.ts";
import { isBundle, isRuntimeFile, RUNTIME_NAME } from "../project/file-kinds.ts";
import type { ProjectHost } from "../project/host.ts";
import { layoutOf } from "../project/layout.ts";
import type { Problem } from "../project/problem.ts";

/** A server whose handlers no rule can find. */
export interface UnknownServer {
  readonly path: string;
  readonly line: number;
  /** The module that it is built on. Nothing where it answers the protocol itself. */
  readonly framework: string | undefined;
}

export interface Servers {
  /** Whether any file makes a server or registers a tool in a way that the rules know. */
  readonly known: boolean;
  /** How many tool handlers the rules found, wrapped or not. */
  readonly handlers: number;
  readonly unknown: readonly UnknownServer[];
}

/** A test of a request's method, or a table of methods. A client sends `method: "tools/call"` instead. */
const DISPATCH =
  /(?:case|[=!]=)\s*["'`]tools\/call["'`]|["'`]tools\/call["'`]\s*(?::|[=!]=|\(|,\s*(?:async|\(|function))/;
const ANSWERS_HANDSHAKE = /serverInfo|["'`]tools\/list["'`]/;
const SERVES_TOOLS =
  /\b(?:new|extends) [\w$.]*(?:Server|M[Cc][Pp])\w*|\b(?:create|define|start)\w*(?:Server|M[Cc][Pp]|Tool)|@\w*Tool\(|\.(?:add|register)?[tT]ool\(/;

/** Follows which packages hold a server that the rules know, to name the servers in the others. */
export class Coverage {
  readonly #host: ProjectHost;
  readonly #known = new Set<string>();
  #handlers = 0;

  constructor(host: ProjectHost) {
    this.#host = host;
  }

  get hasServer(): boolean {
    return this.#known.size > 0;
  }

  add(file: SourceFile): void {
    const handlers = mayRegister(file) ? new Set(registrationsOf(file).map(({ holder }) => holder)).size : 0;
    this.#handlers += handlers;
    if (handlers > 0 || (mayMakeServer(file) && serversOf(file).length > 0))
      this.#known.add(this.#packageOf(file.path));
  }

  /** Looks through the files of the other packages for the first sign of a server in each. */
  serversAmong(files: readonly string[], problems: readonly Problem[]): Servers {
    const unread = new Set(problems.map((problem) => problem.path));
    const found = new Map<string, UnknownServer>();
    for (const file of files) {
      const root = this.#packageOf(file);
      if (this.#known.has(root) || found.has(root) || unread.has(file) || isRuntimeFile(file)) continue;
      const server = unknownServerIn(this.#host.read(file));
      if (server && !isBundle(file, this.#host.read(file).text)) found.set(root, server);
      this.#host.release();
    }
    return { known: this.hasServer, handlers: this.#handlers, unknown: [...found.values()] };
  }

  #packageOf(file: string): string {
    return layoutOf(this.#host).packageOf(path.dirname(file)).root;
  }
}

function unknownServerIn(file: SourceText): UnknownServer | undefined {
  const { text } = file;
  const at = (offset: number, framework?: string): UnknownServer => ({
    path: file.path,
    line: text.slice(0, offset).split("\n").length,
    framework,
  });
  const dispatch = text.includes("tools/call") && ANSWERS_HANDSHAKE.test(text) && DISPATCH.exec(text);
  if (dispatch) return at(dispatch.index);

  if (!/mcp/i.test(text) || /mcp_?client/i.test(text)) return undefined;
  const framework = specifiersIn(file).find((specifier) => isUnknownFramework(specifier, file));
  const use = framework && SERVES_TOOLS.exec(text);
  return use ? at(use.index, framework) : undefined;
}

function isUnknownFramework(specifier: string, { host, path: importer }: SourceText): boolean {
  return (
    /^@?\w[\w./-]*$/.test(specifier) &&
    /mcp/i.test(specifier) &&
    !specifier.startsWith(RUNTIME_NAME) &&
    !LIBRARIES.some(({ module }) => module.test(specifier)) &&
    !host.peek(specifier, importer)
  );
}

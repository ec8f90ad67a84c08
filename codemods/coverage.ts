import path from "node:path";
import { importsOf } from "../analysis/imports.ts";
import { mayRegister, registrationsOf } from "../analysis/mcp/registrations.ts";
import { mayMakeServer, serversOf } from "../analysis/mcp/servers.ts";
import type { Host, SourceFile, SourceText } from "../analysis/source-file.ts";
import { isBundle } from "../project/file-kinds.ts";
import { layoutOf } from "../project/layout.ts";
import {
  answersHandshake,
  frameworkServerIn,
  handWrittenServerIn,
  type UnknownServer,
} from "./unknown-servers.ts";

export interface Servers {
  /** Whether any file makes a server or registers a tool in a way that the rules know. */
  readonly known: boolean;
  /** How many tool handlers the rules found, wrapped or not. */
  readonly handlers: number;
  /** At most one for each package. */
  readonly unknown: readonly UnknownServer[];
}

interface Sign {
  readonly server: UnknownServer;
  /** If one of these packages has a known server, this is only what stands in front of it. */
  readonly unlessIn: readonly string[];
}

const STAND_IN = /^(?:mock|fake|stub|test)[-_.A-Z]/;

/** Follows which servers of a project the rules can see into, and which they cannot. */
export class Coverage {
  readonly #host: Host;
  /** The packages with a known server. */
  readonly #known = new Set<string>();
  readonly #signs: Sign[] = [];
  #handlers = 0;

  constructor(host: Host) {
    this.#host = host;
  }

  get servers(): Servers {
    const signs = this.#signs.filter(({ unlessIn }) => !unlessIn.some((root) => this.#known.has(root)));
    const first = new Map(signs.toReversed().map(({ server }) => [this.#packageOf(server), server]));
    return { known: this.#known.size > 0, handlers: this.#handlers, unknown: [...first.values()].reverse() };
  }

  /** For every file, parsed or not. */
  readonly glanceAt = (file: SourceText): void => {
    const root = this.#packageOf(file);
    const server = handWrittenServerIn(file) ?? (this.#known.has(root) ? undefined : frameworkServerIn(file));
    if (!server || STAND_IN.test(path.basename(file.path)) || isBundle(file.path, file.text)) return;
    const standsAlone = !server.framework && answersHandshake(file);
    const unlessIn = standsAlone ? [] : [root, ...importsOf(file).map((each) => this.#packageOf(each))];
    this.#signs.push({ server, unlessIn });
  };

  add(file: SourceFile): void {
    const handlers = mayRegister(file) ? new Set(registrationsOf(file).map(({ holder }) => holder)).size : 0;
    this.#handlers += handlers;
    if (handlers > 0 || (mayMakeServer(file) && serversOf(file).length > 0))
      this.#known.add(this.#packageOf(file));
  }

  #packageOf(file: { readonly path: string }): string {
    return layoutOf(this.#host).packageOf(path.dirname(file.path)).root;
  }
}

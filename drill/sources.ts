// The server's scripts as they ran, and the way from there to the lines that their author edits.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { AnyMap, originalPositionFor, type TraceMap } from "@jridgewell/trace-mapping";
import convertSourceMap from "convert-source-map";
import { isTypeScript } from "../analysis/source-file.ts";
import { packageOf } from "../project/manifest.ts";
import { isInside } from "../project/paths.ts";
import type { Frame } from "./protocol.ts";

export interface Place {
  readonly file: string;
  readonly line: number;
}

export interface Script {
  readonly path: string;
  readonly text: string;
  readonly lineStarts: readonly number[];
  readonly map?: TraceMap;
}

const RUNTIME_FILE = /^mcp-harden\.[cm]?[jt]s$/;
/** Where the runtime is, when it is imported from this package. */
const OWN_FOLDER = import.meta.dirname;

export class Sources {
  readonly #root: string;
  readonly #compile?: (file: string) => string;
  readonly #scripts = new Map<string, Script | undefined>();

  /** `compile` gives the text that a TypeScript file ran as. */
  constructor(entry: string, compile?: (file: string) => string) {
    this.#root = packageOf(path.dirname(entry)).root;
    this.#compile = compile;
  }

  /** Nothing for a place in a dependency or in the runtime. */
  placeOf({ file, line, column }: Frame): Place | undefined {
    const script = this.scriptAt(file);
    if (!script?.map) return script && { file, line };
    const original = originalPositionFor(script.map, { line, column: column - 1 });
    if (!original.source?.startsWith("file:")) return { file, line };
    const source = fileURLToPath(original.source);
    return this.#isOwn(source) ? { file: source, line: original.line } : undefined;
  }

  /** The innermost frame that is the author's. */
  firstPlaceOf(frames: readonly Frame[]): Place | undefined {
    for (const frame of frames) {
      const place = this.placeOf(frame);
      if (place) return place;
    }
    return undefined;
  }

  textFrom(frame: Frame, length: number): string {
    const script = this.scriptAt(frame.file);
    return script ? script.text.slice(offsetOf(script, frame), offsetOf(script, frame) + length) : "";
  }

  /** Nothing for a script that is not the author's. */
  scriptAt(file: string): Script | undefined {
    if (!this.#scripts.has(file)) {
      this.#scripts.set(file, this.#isOwn(file) && fs.existsSync(file) ? this.#read(file) : undefined);
    }
    return this.#scripts.get(file);
  }

  /** Only `node_modules` below the server's own root counts, as the server may itself be installed in one. */
  #isOwn(file: string): boolean {
    const way = isInside(this.#root, file) ? path.relative(this.#root, file) : file;
    const isRuntime = RUNTIME_FILE.test(path.basename(file)) || path.dirname(file) === OWN_FOLDER;
    return !isRuntime && !way.split(path.sep).includes("node_modules");
  }

  #read(file: string): Script {
    const compiled = isTypeScript(file) ? this.#compile?.(file) : undefined;
    const text = compiled ?? new TextDecoder().decode(fs.readFileSync(file));
    const breaks = text.matchAll(/\r\n|[\r\n\u2028\u2029]/g);
    const lineStarts = [0, ...Array.from(breaks, (match) => match.index + match[0].length)];
    return { path: file, text, lineStarts, map: readMap(file, text) };
  }
}

export function offsetOf({ lineStarts }: Script, { line, column }: Frame): number {
  return (lineStarts[line - 1] ?? 0) + column - 1;
}

function readMap(file: string, text: string): TraceMap | undefined {
  let mapFile = file;
  const read = (name: string): string =>
    fs.readFileSync((mapFile = fileURLToPath(new URL(name, pathToFileURL(file)))), "utf8");
  try {
    const map = convertSourceMap.fromSource(text) ?? convertSourceMap.fromMapFileSource(text, read);
    return map ? new AnyMap(map.toJSON(), pathToFileURL(mapFile).href) : undefined;
  } catch {
    // Packages often name a map that they do not ship.
    return undefined;
  }
}

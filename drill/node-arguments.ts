import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { Refusal } from "../project/refusal.ts";

export interface NodeArguments {
  readonly flags: readonly string[];
  /** The script as it was named, and its own arguments. */
  readonly args: readonly string[];
  /** The script's real path. */
  readonly entry: string;
  /** The command asks for tsx or ts-node, for which the drill stands in. */
  readonly compilesTypeScript: boolean;
}

// Only flags that are known to be safe: others open a port, start a child, or write a file.
const SAFE_FLAG =
  /^--(?:enable-source-maps|no-(?:warnings|deprecation)|disable-warning|trace-(?:warnings|deprecation|uncaught)|max-(?:old|semi)-space-size|stack-size|max-http-header-size|unhandled-rejections|dns-result-order|preserve-symlinks(?:-main)?|use-(?:system|openssl)-ca|expose-gc|conditions|(?:no-)?experimental-(?:strip-types|transform-types|specifier-resolution|(?:json-|vm-|wasm-)?modules|(?:require|detect)-module|import-meta-resolve|fetch|websocket|sqlite))$|^-C$/;
const LOADS_MODULE = /^(?:-r|--require|--import|--(?:experimental-)?loader)$/;
/** The drill gives the server its own variables, and starts it again itself. */
const DROPPED_FLAG = /^--(?:env-file(?:-if-exists)?|watch)$/;
const TAKES_VALUE = /^(?:-C|--conditions|--env-file.*|--disable-warning|--unhandled-rejections)$/;
const TYPESCRIPT_LOADER = /^(?:tsx|ts-node)(?:\/|$)/;

export function readNodeArguments(words: readonly string[], cwd: string): NodeArguments {
  const args = [...words];
  const flags: string[] = [];
  let compilesTypeScript = false;
  while (args[0]?.startsWith("-")) {
    const word = args.shift() as string;
    if (word === "--") break;
    const [flag = "", inline] = word.split(/=(.*)/s);
    const hasNext = inline === undefined && (LOADS_MODULE.test(flag) || TAKES_VALUE.test(flag));
    const next = hasNext ? args.splice(0, 1) : [];
    if (LOADS_MODULE.test(flag) && TYPESCRIPT_LOADER.test(inline ?? next[0] ?? "")) compilesTypeScript = true;
    else if (LOADS_MODULE.test(flag) || SAFE_FLAG.test(flag.replaceAll("_", "-"))) flags.push(word, ...next);
    else if (!DROPPED_FLAG.test(flag)) {
      throw new Refusal(`The drill cannot contain Node under ${flag}. Run the server's script without it.`);
    }
  }
  return { flags, args, entry: findEntry(args[0], cwd), compilesTypeScript };
}

function findEntry(script: string | undefined, cwd: string): string {
  // `node inspect` starts a debugger and a child.
  if (script === undefined || script === "inspect") throw new Refusal("The command names no script to run.");
  try {
    return fs.realpathSync(createRequire(import.meta.url).resolve(path.resolve(cwd, script)));
  } catch {
    throw new Refusal(`There is no script ${script}. Does the server need to be built first?`);
  }
}

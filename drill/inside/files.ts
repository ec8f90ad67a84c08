// A write outside the scratch folder goes to a copy inside it, and later reads find that copy. So a server
// that keeps a log or a cache beside its code still runs, and no real file changes.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { blocked } from "./control.ts";

/** `locate` keeps to the real path where that exists, because Node finds modules with `realpath`. */
type Access = "read" | "locate" | "write" | "flags";
type FsFunction = (...args: unknown[]) => unknown;

/** What each function does to the paths that it takes first. */
const ACCESS: readonly [names: string, paths: Access[]][] = [
  ["access exists lstat opendir readdir stat", ["read"]],
  ["realpath statfs watch", ["locate"]],
  ["open readFile", ["flags"]],
  ["appendFile writeFile truncate mkdir mkdtemp mkdtempDisposable rm rmdir unlink", ["write"]],
  ["chmod lchmod chown lchown utimes lutimes", ["write"]],
  ["copyFile cp", ["read", "write"]],
  ["rename", ["write", "write"]],
];
const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND } = fs.constants;
const MAX_COPIED_BYTES = 64 * 2 ** 20;
/** Files of variables hold real secrets, and so read as empty. A script such as `.env.js` would break. */
const DOTENV_FILE = /^\.(?:env(?:rc|[._-].*)?|dev\.vars.*)(?<!\.[cm]?[jt]s|\.json)$|\.env$/;

const real = { ...fs };
const copied = new Set<string>();
let scratch = "";
/** Set while a copy is made: Node's functions call each other, and those calls must not be redirected. */
let isCopying = false;

export function containFiles(scratchFolder: string): void {
  scratch = scratchFolder;
  for (const [names, accesses] of ACCESS) {
    replace(names, (original, args) => {
      const redirected = accesses.map((access, index) => redirect(args[index], access, args[1]));
      return original(...redirected, ...args.slice(accesses.length));
    });
  }
  // The scratch folder never holds a link, so no path inside it leads out.
  replace("link symlink", () => {
    throw blocked("a link to a file");
  });
  replace("cp", (original, [from, to, ...rest]) => {
    const options = typeof rest[0] === "function" ? {} : rest.shift();
    return original(from, to, { ...(options as object), dereference: true }, ...rest);
  });
  // These change a file even through a descriptor that was opened for reading.
  replace("fchmod fchown futimes", (_, args) => {
    const callback = args.at(-1);
    if (typeof callback === "function") process.nextTick(callback, null);
  });
  const { open } = fs.promises;
  const ignore = async (): Promise<void> => {};
  fs.promises.open = async (...args) =>
    Object.assign(await open(...args), { chmod: ignore, chown: ignore, utimes: ignore });
  process.loadEnvFile = () => {};
  // This asks the system rather than $HOME, and would lead to the real home folder and its credentials.
  const { userInfo } = os;
  Object.assign(os, { userInfo: () => ({ ...userInfo(), homedir: os.homedir() }) });
}

/** Replaces the callback, synchronous and promise forms of each function. */
function replace(names: string, replacement: (original: FsFunction, args: unknown[]) => unknown): void {
  const forms = names.split(" ").flatMap(
    (name) =>
      [
        [fs, name],
        [fs, `${name}Sync`],
        [fs.promises, name],
      ] as const,
  );
  for (const [owner, name] of forms) {
    const original = Reflect.get(owner, name) as FsFunction | undefined;
    if (!original) continue;
    const value = new Proxy(original, { apply: (target, _, args) => replacement(target, args) });
    Object.defineProperty(owner, name, { value, writable: true, configurable: true, enumerable: true });
  }
}

function redirect(target: unknown, access: Access, options: unknown): unknown {
  const name = nameOf(target);
  if (name === undefined || isCopying || (access === "locate" && real.existsSync(name))) return target;
  const file = path.resolve(name);
  const writes = access === "write" || (access === "flags" && opensForWriting(options));
  if (file.startsWith(scratch + path.sep)) return writes ? file : target;
  const copy = path.join(scratch, "copies", file.replace(":", ""));
  const isSecret = DOTENV_FILE.test(path.basename(file));
  if (writes || isSecret) prepareCopy(file, copy, isSecret);
  return writes || isCopied(file) ? copy : target;
}

/** Nothing for a descriptor. */
function nameOf(target: unknown): string | undefined {
  if (typeof target === "string") return target;
  if (target instanceof Uint8Array) return Buffer.from(target).toString();
  return (target as URL | undefined)?.href ? fileURLToPath(target as URL) : undefined;
}

/** `open` takes the flags themselves, and `readFile` an encoding or `{ flag }`. */
function opensForWriting(options: unknown): boolean {
  const flags = (options as { flag?: unknown } | undefined)?.flag ?? options;
  if (typeof flags === "number") return (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC | O_APPEND)) !== 0;
  return typeof flags === "string" && /^[rwaxs+]+$/.test(flags) && /[wa+]/.test(flags);
}

function isCopied(file: string): boolean {
  if (copied.size === 0) return false;
  const parent = path.dirname(file);
  return copied.has(file) || (parent !== file && isCopied(parent));
}

function prepareCopy(file: string, copy: string, isSecret: boolean): void {
  if (isCopied(file)) return;
  isCopying = true;
  try {
    const stats = real.statSync(file, { throwIfNoEntry: false });
    real.mkdirSync(stats?.isDirectory() ? copy : path.dirname(copy), { recursive: true });
    // A folder that exists is still read from the disk.
    if (stats?.isDirectory()) return;
    const keepsContent = stats?.isFile() && stats.size <= MAX_COPIED_BYTES && !isSecret;
    if (stats) real.writeFileSync(copy, keepsContent ? real.readFileSync(file) : "");
    copied.add(file);
    for (let folder = path.dirname(file); !real.existsSync(folder); folder = path.dirname(folder)) {
      if (copied.has(folder)) break;
      copied.add(folder);
    }
  } catch {
    // The server's own call then fails on the copy's path.
  } finally {
    isCopying = false;
  }
}

// Turns the user's command into one Node script to run. No launcher is run, as none could be contained.
import fs from "node:fs";
import path from "node:path";
import { parse as parseShell } from "shell-quote";
import { packageOf, readManifest } from "../project/manifest.ts";
import { foldersBetween } from "../project/paths.ts";
import { Refusal } from "../project/refusal.ts";
import { readNodeArguments, type NodeArguments } from "./node-arguments.ts";
import { TSCONFIG_VARIABLE } from "./protocol.ts";

export interface Launch extends NodeArguments {
  readonly node: string;
  readonly cwd: string;
  /** What the command itself sets, as in `NODE_ENV=production node index.js`. */
  readonly variables: Readonly<Record<string, string>>;
  /** The pre and post scripts that a package manager would have run. */
  readonly skippedScripts: readonly string[];
}

type Context = Pick<Launch, "cwd" | "variables" | "skippedScripts"> & { readonly depth: number };

const NAME_THE_SCRIPT = "Name the server's own script, as in: mcp-harden drill -- node dist/index.js";
const MAX_NESTED_SCRIPTS = 10;

export function resolveLaunch(
  words: readonly string[],
  variables: Launch["variables"],
  cwd = process.cwd(),
): Launch {
  return resolve(words, { cwd, variables, skippedScripts: [], depth: 0 });
}

function resolve([program = "", ...args]: readonly string[], context: Context): Launch {
  const [, variable, value = ""] = /^(\w+)=(.*)$/s.exec(program) ?? [];
  if (variable) return resolve(args, { ...context, variables: { [variable]: value, ...context.variables } });
  const name = path.basename(program).replace(/\.(?:exe|cmd)$/i, "");
  if (name === "env" || name === "cross-env") return resolve(args, context);
  if (name === "node" || name === "nodejs")
    return launch(args, context, { node: nodeBinary(program, context) });
  if (name === "tsx" || /^ts-node(?:-esm)?$/.test(name)) return launchTypeScript(args, context);
  if (name === "npx") return resolveInstalled(args, context);
  if (name === "npm" || name === "pnpm" || name === "yarn") return resolveScript(name, args, context);
  return launch([nodeScript(program, context), ...args], context);
}

function launch(args: readonly string[], context: Context, { node = process.execPath } = {}): Launch {
  const { NODE_OPTIONS = "", ...variables } = context.variables;
  // Node would load what NODE_OPTIONS names before the containment.
  const flags = splitCommand(NODE_OPTIONS, "NODE_OPTIONS", context);
  return { ...context, variables, node, ...readNodeArguments([...flags, ...args], context.cwd) };
}

/** Drops the options of tsx and ts-node that make no difference to the drill's own compiler. */
function launchTypeScript(words: readonly string[], context: Context): Launch {
  const args = words.slice(words[0] === "watch" ? 1 : 0);
  const variables = { ...context.variables };
  for (;;) {
    const [flag = "", inline] = (args[0] ?? "").split(/=(.*)/s);
    if (/^(?:--tsconfig|--project|-P)$/.test(flag)) {
      variables[TSCONFIG_VARIABLE] = inline ?? args.splice(1, 1)[0] ?? "";
    } else if (!/^(?:--(?:esm|transpile-only|files|no-cache|clear-screen)|-T)$/.test(flag)) {
      return launch(["--import", "tsx", ...args], { ...context, variables });
    }
    args.shift();
  }
}

/** A `node` on the path may be a version manager's script. Bun and Deno can go by that name too. */
function nodeBinary(program: string, { cwd }: Context): string {
  if (program === path.basename(program)) return process.execPath;
  const file = path.resolve(cwd, program);
  const isNode = fs.existsSync(file) && /^node(?:js|\.exe)?$/.test(path.basename(fs.realpathSync(file)));
  if (isNode && !firstLineOf(file).startsWith("#!")) return file;
  throw new Refusal(`${program} is not Node itself, so the drill cannot contain it. ${NAME_THE_SCRIPT}`);
}

function resolveScript(manager: string, words: readonly string[], context: Context): Launch {
  const args = words.filter(
    (word, at) => !/^(?:-s|--silent|-q|--quiet)$/.test(word) || words.lastIndexOf("--", at) >= 0,
  );
  if (args[0] === "exec") return resolveInstalled(args.slice(1), context);
  const [name = "", ...rest] = /^run(?:-script)?$/.test(args[0] ?? "") ? args.slice(1) : args;
  const { root, manifest } = packageOf(context.cwd);
  const scripts: Partial<Record<string, string>> = { start: "node server.js", ...manifest.scripts };
  const script = scripts[name];
  const hasOwnOptions = manager === "npm" && rest[0] !== "--" && rest.some((word) => word.startsWith("-"));
  if (typeof script !== "string" || hasOwnOptions || context.depth > MAX_NESTED_SCRIPTS) {
    throw new Refusal(
      `"${[manager, ...words].join(" ")}" does not lead to one script of package.json. ${NAME_THE_SCRIPT}`,
    );
  }
  const skipped = [`pre${name}`, `post${name}`].filter((hook) => hook in scripts);
  return resolve(
    [...splitCommand(script, `The script "${name}"`, context), ...rest.slice(rest[0] === "--" ? 1 : 0)],
    {
      ...context,
      cwd: root,
      skippedScripts: [...context.skippedScripts, ...skipped],
      depth: context.depth + 1,
    },
  );
}

function splitCommand(command: string, owner: string, { variables }: Context): string[] {
  const words = parseShell(command, variables).filter(
    (word) => typeof word === "string" || !("comment" in word),
  );
  if (words.every((word) => typeof word === "string") && !/[`\n]/.test(command)) return words;
  throw new Refusal(`${owner} needs a shell, which the drill cannot contain: ${command}\n${NAME_THE_SCRIPT}`);
}

/** What `npx` would run, provided that it need not download it. */
function resolveInstalled(words: readonly string[], context: Context): Launch {
  const [wanted = "", ...args] = words.slice(
    words.findIndex((word) => !/^(?:-y|--yes|--no(?:-install)?|--)$/.test(word)),
  );
  const name = wanted.replace(/(?<=.)@.*/, "");
  const own = packageOf(context.cwd);
  const folders = modulesFolders(context.cwd).map((folder) => path.join(folder, name));
  for (const folder of name === "." || name === own.manifest.name ? [own.root] : folders) {
    const { bin = {} } = readManifest(path.join(folder, "package.json"));
    const script = typeof bin === "string" ? bin : (bin[path.basename(name)] ?? Object.values(bin)[0]);
    if (script && !/^(?:tsx|ts-node|cross-env)$/.test(name))
      return resolve([path.join(folder, script), ...args], context);
  }
  return resolve([name, ...args], context);
}

function modulesFolders(cwd: string): string[] {
  const folders = foldersBetween(path.parse(cwd).root, cwd).reverse();
  return folders.map((folder) => path.join(folder, "node_modules"));
}

function nodeScript(program: string, { cwd }: Context): string {
  const bins = modulesFolders(cwd).map((folder) => path.join(folder, ".bin"));
  const folders =
    program === path.basename(program) ? [...bins, ...(process.env.PATH ?? "").split(path.delimiter)] : [cwd];
  const file = folders
    .map((folder) => path.resolve(cwd, folder, program))
    .find((file) => fs.existsSync(file));
  if (!file || !fs.statSync(file).isFile()) {
    throw new Refusal(`${program} is not installed, and the drill downloads nothing. ${NAME_THE_SCRIPT}`);
  }
  const firstLine = firstLineOf(file);
  if (firstLine.startsWith("#!") ? /\bnode\b/.test(firstLine) : /\.[cm]?js$/.test(file)) return file;
  throw new Refusal(`${program} is not Node, and the drill can contain only Node. ${NAME_THE_SCRIPT}`);
}

function firstLineOf(file: string): string {
  const start = Buffer.alloc(200);
  const descriptor = fs.openSync(file, "r");
  fs.readSync(descriptor, start);
  fs.closeSync(descriptor);
  return start.toString().split("\n")[0] ?? "";
}

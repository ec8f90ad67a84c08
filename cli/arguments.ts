import { existsSync, lstatSync, realpathSync } from "node:fs";
import path from "node:path";
import { parseArgs, type ParseArgsConfig } from "node:util";
import { memoizedByName } from "../analysis/maps.ts";
import { type MigrationOptions, migrationOptions } from "../codemods/options.ts";
import { isCode } from "../project/file-kinds.ts";
import { Refusal } from "../project/refusal.ts";
import { usageError } from "../terminal/usage-error.ts";

const FORMATS = ["stylish", "json", "github", "sarif"] as const;
export type Format = (typeof FORMATS)[number];

const SHARED = {
  ignore: { type: "string", multiple: true },
  wrapper: { type: "string", multiple: true },
} as const;

const MIGRATING = {
  "dry-run": { type: "boolean" },
  "no-format": { type: "boolean" },
  runtime: { type: "string" },
} as const;

const CHECKING = {
  strict: { type: "boolean" },
  staged: { type: "boolean" },
  "force-ignore": { type: "boolean" },
  format: { type: "string" },
} as const;

export interface SharedArguments extends MigrationOptions {
  /** Absolute. Empty when the user named none. */
  readonly paths: readonly string[];
  readonly ignore: readonly string[];
}

export interface MigrateArguments extends SharedArguments {
  readonly dryRun: boolean;
  readonly formatEdits: boolean;
}

export interface CheckArguments extends SharedArguments {
  readonly strict: boolean;
  readonly staged: boolean;
  readonly forceIgnore: boolean;
  readonly format: Format;
}

export function parseMigrateArguments(args: string[]): MigrateArguments {
  const { values, positionals } = parse(args, { ...SHARED, ...MIGRATING });
  return {
    ...migrationOptions(values),
    paths: positionals.map(existingPath),
    ignore: values.ignore ?? [],
    dryRun: values["dry-run"] ?? false,
    formatEdits: !values["no-format"],
  };
}

export function parseCheckArguments(args: string[]): CheckArguments {
  const { values, positionals } = parse(args, { ...SHARED, ...CHECKING });
  const { strict = false, staged = false } = values;
  const format = FORMATS.find((name) => name === (values.format ?? "stylish"));
  if (!format) throw new Refusal(`--format must be one of ${FORMATS.join(", ")}, not "${values.format}".`);
  return {
    ...migrationOptions(values),
    // A staged file may be gone from the disk.
    paths: positionals.map(staged ? absolutePath : existingPath),
    ignore: values.ignore ?? [],
    strict,
    staged,
    forceIgnore: values["force-ignore"] ?? false,
    format,
  };
}

function parse<Options extends ParseArgsConfig["options"]>(args: string[], options: Options) {
  try {
    return parseArgs({ args: args.map(asPathIfFile), options, allowPositionals: true });
  } catch (error) {
    const message = usageError(error);
    throw new Refusal(message + whereItBelongs(/^Unknown option '--(.+)'/.exec(message)?.[1]));
  }
}

/** pre-commit puts file names straight after the user's options, and a name may start with a dash. */
function asPathIfFile(argument: string): string {
  return argument.startsWith("-") && isCode(argument) && existsSync(argument) ? `./${argument}` : argument;
}

/** The help lists such an option, so "unknown" alone would puzzle. */
function whereItBelongs(option = ""): string {
  if (Object.hasOwn(CHECKING, option)) return " It goes after `mcp-harden check`.";
  return Object.hasOwn(MIGRATING, option) ? " It belongs to the migration: leave out `check`." : "";
}

/** Scripts written on Windows spell paths with backslashes, and get run everywhere. */
function absolutePath(given: string): string {
  // `mcp-harden "$SERVER"` with the variable unset would otherwise migrate the current folder.
  if (given === "") throw new Refusal('A path is empty. Write "." for the current folder.');
  const found = [given, given.replaceAll("\\", "/")].find(existsSync);
  return found ? realPath(path.resolve(found)) : path.resolve(given);
}

const realFolder = memoizedByName<string>(realpathSync);

/** A hook may name thousands of files, in far fewer folders. */
function realPath(target: string): string {
  if (lstatSync(target).isSymbolicLink()) return realpathSync(target);
  return path.join(realFolder(path.dirname(target)), path.basename(target));
}

function existingPath(given: string): string {
  const absolute = absolutePath(given);
  if (!existsSync(absolute)) throw new Refusal(`There is no file or folder "${given}".`);
  return absolute;
}

import path from "node:path";
import { isBundle, isOwnSource, isRuntimeFile } from "../project/file-kinds.ts";
import { createHost } from "../project/host.ts";
import { layoutOf } from "../project/layout.ts";
import { problemOf } from "../project/problem.ts";
import { needsParsing } from "../project/scan.ts";
import { decode, readIfPresent, refuseIfTooLarge } from "../project/source-text.ts";
import { changeOf, writeChange } from "./changes.ts";
import { migrateFile } from "./migrate-file.ts";
import { type MigrationOptions, migrationOptions, type OptionFlags } from "./options.ts";
import { RuntimeSetup } from "./runtime-setup.ts";

export interface FileInfo {
  readonly path: string;
  readonly source: string;
}

export interface Api {
  readonly report?: (message: string) => void;
}

export interface TransformOptions extends OptionFlags {
  readonly dry?: boolean;
}

/**
 * The migration as a jscodeshift transform. It parses the source itself and splices text, because
 * jscodeshift's offsets are wrong with tabs or CRLF and its printer changes lines that no edit touched.
 */
export default function transform(
  file: FileInfo,
  api: Api = {},
  options: TransformOptions = {},
): string | undefined {
  const settings = migrationOptions(options);
  const absolute = path.resolve(file.path);
  if (!isOwnSource(path.basename(absolute)) || isRuntimeFile(absolute) || isBundle(absolute, file.source))
    return;

  try {
    return migrate(absolute, file.source, settings, api, options.dry);
  } catch (error) {
    const { line, message } = problemOf(absolute, error);
    throw new Error(`line ${line}: ${message}`, { cause: error });
  }
}

function migrate(file: string, source: string, options: MigrationOptions, api: Api, dry = false): string {
  // jscodeshift has already put U+FFFD in place of every byte that was not UTF-8.
  const stored = (source.includes("\uFFFD") && readIfPresent(file)) || decode(Buffer.from(source));
  const host = createHost();
  const opened = { ...stored, path: file, host };
  if (!needsParsing(opened)) return source;
  refuseIfTooLarge(stored);

  const { text, left, runtime } = migrateFile(host.parse(opened), options);
  const result = text === stored.text ? source : changeOf(file, stored, text).after;
  if (runtime?.path && !dry) {
    const setup = new RuntimeSetup(layoutOf(host));
    setup.provide(runtime.path);
    setup.publishWith(file, runtime.path);
    setup.changes.forEach(writeChange);
  }
  for (const { line, message, rule } of left) api.report?.(`line ${line}: ${message} (${rule})`);
  return result;
}

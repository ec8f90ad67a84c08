import path from "node:path";
import { isBundle, isOwnSource, isRuntimeFile } from "../project/file-kinds.ts";
import { createHost } from "../project/host.ts";
import { problemOf } from "../project/problem.ts";
import { projectTop } from "../project/repository.ts";
import { withLockIn } from "../project/runtime-lock.ts";
import { needsParsing } from "../project/scan.ts";
import { decode, readIfPresent, refuseIfTooLarge } from "../project/source-text.ts";
import { type Change, changeOf, writeChange } from "./changes.ts";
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

  const parsed = host.parse(opened);
  const { text, left, runtime, imports } = migrateFile(parsed, options);
  const result = text === stored.text ? source : changeOf(file, stored, text).after;
  const planSetup = (): Change[] => {
    const setup = new RuntimeSetup(host);
    setup.provideFor(parsed);
    if (runtime?.path) {
      setup.provide(runtime.path, imports);
      setup.publishWith(file, runtime.path);
    }
    return setup.growingChanges();
  };
  // Planned again under the lock, as another worker may have written meanwhile.
  if (!dry && planSetup().length > 0)
    withLockIn(projectTop(path.dirname(file)), () => planSetup().forEach(writeChange));
  for (const { line, message, rule } of left) api.report?.(`line ${line}: ${message} (${rule})`);
  return result;
}

import { readFileSync } from "node:fs";
import path from "node:path";
import { file as findUp } from "empathic/find";

/** The fields of a `package.json` that explain imports, and decide where the runtime goes. */
export interface Manifest {
  readonly name?: string;
  readonly type?: string;
  readonly main?: string;
  readonly bin?: string | Readonly<Record<string, string>>;
  readonly files?: unknown;
  readonly workspaces?: unknown;
  readonly prettier?: unknown;
  readonly scripts?: Readonly<Record<string, string>>;
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly peerDependencies?: Readonly<Record<string, string>>;
  readonly devDependencies?: Readonly<Record<string, string>>;
}

export interface Package {
  readonly root: string;
  readonly manifest: Manifest;
}

/** The package that a folder belongs to. Outside any package, the folder stands alone. */
export function packageOf(folder: string, read = readManifest): Package {
  const found = findUp("package.json", { cwd: folder });
  return found ? { root: path.dirname(found), manifest: read(found) } : { root: folder, manifest: {} };
}

export function dependsOn({ dependencies, devDependencies }: Manifest, name: string): boolean {
  return (dependencies?.[name] ?? devDependencies?.[name]) !== undefined;
}

export function readManifest(file: string): Manifest {
  try {
    return (JSON.parse(new TextDecoder().decode(readFileSync(file))) as Manifest | null) ?? {};
  } catch {
    // Project templates hold a package.json with placeholders in it.
    return {};
  }
}

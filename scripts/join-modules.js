// Joins the runtime's modules into one TypeScript file with no imports, keeping their text as written.
import { readFileSync } from "node:fs";
import path from "node:path";
import globals from "globals";
import ts from "typescript";

const GLOBAL_NAMES = new Set(Object.keys({ ...globals.builtin, ...globals.node }));
const RULE_WIDTH = 100;

/**
 * Returns the joined `body`, in which nothing is exported, and the names that `entry` exports:
 * `values` and `types`.
 */
export function joinModules(entry) {
  const modules = inLoadOrder(entry);
  const index = modules.pop();
  checkNames(modules);

  const exported = (typeOnly) =>
    index.statements
      .filter((statement) => statement.isTypeOnly === typeOnly)
      .flatMap((statement) => statement.exportClause.elements.map((element) => element.name.text))
      .sort();
  const sections = modules.map((module) => `${headingOf(module, entry)}\n\n${unlinked(module).trim()}\n`);
  return { body: sections.join("\n"), values: exported(false), types: exported(true) };
}

export function parse(fileName, text) {
  return ts.createSourceFile(fileName, text, ts.ScriptTarget.Latest, true);
}

/** Removes `[start, end]` ranges, given in order, from `text`. */
export function withoutRanges(text, ranges) {
  return ranges.reduceRight((rest, [start, end]) => rest.slice(0, start) + rest.slice(end), text);
}

/** Each module after those whose values it uses, as Node would load them. */
function inLoadOrder(entry) {
  const seen = new Set();
  const ordered = [];
  const typesOnly = [];
  const visit = (file) => {
    if (seen.has(file)) return;
    seen.add(file);
    const module = parse(file, readFileSync(file, "utf8"));
    for (const statement of module.statements.filter(({ moduleSpecifier }) => moduleSpecifier)) {
      const target = path.resolve(path.dirname(file), statement.moduleSpecifier.text);
      if (statement.isTypeOnly || statement.importClause?.isTypeOnly) typesOnly.push(target);
      else visit(target);
    }
    ordered.push(module);
  };
  visit(entry);
  const index = ordered.pop();
  for (const file of typesOnly) visit(file);
  return [...ordered, index];
}

/** The modules come to share one scope, where a repeated name would silently replace another. */
function checkNames(modules) {
  const owners = new Map();
  for (const { fileName, statements } of modules) {
    for (const statement of statements) {
      const renamed = statement.importClause?.namedBindings.elements.find((element) => element.propertyName);
      if (renamed) throw new Error(`${fileName} renames an import, which the joined file cannot.`);
      for (const { name } of statement.declarationList?.declarations ?? [statement]) {
        if (!name) continue;
        const owner = GLOBAL_NAMES.has(name.text) ? "the global scope" : (owners.get(name.text) ?? fileName);
        if (owner !== fileName)
          throw new Error(`${name.text} is in both ${owner} and ${fileName}. Rename one.`);
        owners.set(name.text, fileName);
      }
    }
  }
}

function headingOf(module, entry) {
  const name = path.relative(path.dirname(entry), module.fileName).replaceAll(path.sep, "/");
  return `// ---- ${name.replace(/\.ts$/, "")} `.padEnd(RULE_WIDTH, "-");
}

/** The module's text without its imports and `export` keywords. */
function unlinked(module) {
  const ranges = module.statements.flatMap((statement) => {
    if (statement.moduleSpecifier) return [[statement.getStart(), statement.end + 1]];
    const keyword = statement.modifiers?.find(({ kind }) => kind === ts.SyntaxKind.ExportKeyword);
    return keyword ? [[keyword.getStart(), keyword.end + 1]] : [];
  });
  return withoutRanges(module.text, ranges);
}

// Joins the runtime's modules into one TypeScript file with no imports, keeping their text as written.
import { readFileSync } from "node:fs";
import path from "node:path";
import globals from "globals";
import ts from "typescript";

const GLOBAL_NAMES = new Set(Object.keys({ ...globals.builtin, ...globals.node }));
const RULE_WIDTH = 100;
/** What a reviewer meets in the diff of a migration, and so looks for first. */
const FIRST_FUNCTIONS = ["harden", "hardenServer", "failure", "fatal"];

/**
 * Returns the joined `body`, in which nothing is exported, the `overview` that `entry` opens with, and the
 * names that it exports: `values` and `types`.
 */
export function joinModules(entry) {
  const modules = inLoadOrder(entry);
  const index = modules.pop();
  checkNames(modules);

  const exported = index.statements.flatMap(({ isTypeOnly, exportClause }) =>
    exportClause.elements.map((each) => ({ name: each.name.text, isType: isTypeOnly || each.isTypeOnly })),
  );
  const names = (wanted) => exported.filter(({ isType }) => isType === wanted).map(({ name }) => name);
  const [values, types] = [names(false), names(true)];

  const functions = modules.flatMap(({ statements }) => statements.filter(ts.isFunctionDeclaration));
  // A function is hoisted, so it can lead. Constants and classes stay in the order in which they load.
  const leading = [...new Set([...FIRST_FUNCTIONS, ...values])]
    .map((name) => functions.filter((declaration) => declaration.name.text === name))
    .filter((overloads) => overloads.length > 0);
  const sections = [
    `${headingOf("the public functions")}\n\n${leading.map(declared).join("\n\n")}\n`,
    ...modules.map((module) => sectionOf(module, entry, leading.flat())),
  ];
  return { overview: introOf(index).trim(), body: sections.join("\n"), values, types };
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

function headingOf(title) {
  return `// ---- ${title} `.padEnd(RULE_WIDTH, "-");
}

/** The comment that a module opens with, unless that belongs to its first declaration. */
function introOf({ text, statements: [first] }) {
  const comments = text.slice(0, first.getStart());
  if (first.moduleSpecifier) return comments;
  return comments.includes("\n\n") ? comments.slice(0, comments.lastIndexOf("\n\n")) : "";
}

/** Where a statement starts, with the comments above it. */
function startOf(statement) {
  const module = statement.getSourceFile();
  const from = Math.max(statement.pos, introOf(module).length);
  return ts.getLeadingCommentRanges(module.text, from)?.[0].pos ?? statement.getStart();
}

function declared(overloads) {
  const text = overloads[0].getSourceFile().text.slice(startOf(overloads[0]), overloads.at(-1).end);
  return text.replace(/^export /gm, "");
}

/** The module's text under a heading, without its imports, its `export` keywords and the statements that `moved`. */
function sectionOf(module, entry, moved) {
  const intro = introOf(module);
  const ranges = module.statements.flatMap((statement) => {
    if (statement.moduleSpecifier || moved.includes(statement))
      return [[startOf(statement), statement.end + 1]];
    const keyword = statement.modifiers?.find(({ kind }) => kind === ts.SyntaxKind.ExportKeyword);
    return keyword ? [[keyword.getStart(), keyword.end + 1]] : [];
  });
  const code = withoutRanges(module.text, [[0, intro.length], ...ranges]).trim();
  const name = path.relative(path.dirname(entry), module.fileName).replaceAll(path.sep, "/");
  const heading = `${headingOf(name.replace(/\.ts$/, ""))}\n${intro.replace(/\n{2,}(?=.)/g, "\n//\n")}`;
  return `${heading.trim()}\n\n${code}\n`;
}

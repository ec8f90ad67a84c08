// Writes the runtime as the one file that a migration puts in a project, in its three forms.
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { format, resolveConfig } from "prettier";
import ts from "typescript";
import { joinModules, parse, withoutRanges } from "./join-modules.js";
import { partsOf } from "./template-parts.js";

const ENTRY = fileURLToPath(new URL("../runtime/index.ts", import.meta.url));
const BLANK_LINE = "// (blank line)";

/** Beside each form's text goes the list of its parts, from which `project/runtime-template.ts` picks. */
export async function writeSingleFiles(folder) {
  const { overview, body, values, types } = joinModules(ENTRY);
  const script = withoutTypes(body);
  const forms = {
    // The reference lets the file compile in a project whose own `lib` is older.
    ts: `/// <reference lib="es2020" />\n\nexport { ${values} };\nexport type { ${types} };\n\n${body}`,
    mjs: `export { ${values} };\n\n${script}`,
    cjs: `"use strict";\n\n${script}\nmodule.exports = { ${values} };\n`,
  };
  const style = await resolveConfig(ENTRY);
  mkdirSync(folder, { recursive: true });
  for (const [extension, code] of Object.entries(forms)) {
    const filepath = `mcp-harden.${extension}`;
    const text = await format(`${overview}\n\n${code}`, { ...style, filepath });
    const exported = { values, types: extension === "ts" ? types : [] };
    const parts = partsOf(filepath, text, [...exported.values, ...exported.types]);
    writeFileSync(path.join(folder, `${filepath}.txt`), text);
    writeFileSync(path.join(folder, `${filepath}.json`), JSON.stringify({ ...exported, parts }));
  }
}

/** The compiler drops blank lines, and the comments before a type, so both are put out of its way. */
function withoutTypes(body) {
  const ranges = parse("body.ts", body).statements.flatMap((statement) => {
    if (ts.isInterfaceDeclaration(statement) || ts.isTypeAliasDeclaration(statement)) {
      return [[statement.getStart(undefined, true), statement.end]];
    }
    if (!ts.isFunctionDeclaration(statement) || statement.body) return [];
    // An overload goes, and leaves its doc comment to the implementation.
    return [[statement.jsDoc?.[0].end ?? statement.pos, statement.end]];
  });
  const marked = withoutRanges(body, ranges).replace(/\n{2,}/g, `\n${BLANK_LINE}\n`);
  const compilerOptions = {
    target: "ES2022",
    module: "preserve",
    useDefineForClassFields: false,
    alwaysStrict: false,
  };
  const { outputText } = ts.transpileModule(marked, { compilerOptions });
  return outputText.replace(/^"use strict";\n/, "").replaceAll(BLANK_LINE, "");
}

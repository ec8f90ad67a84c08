import { pathToFileURL } from "node:url";
import type { TSESLint } from "@typescript-eslint/utils";
import { RuleCreator } from "@typescript-eslint/utils/eslint-utils";
import type { Check } from "../analysis/check.ts";
import { ownFile } from "../project/own-files.ts";
import { FileLint } from "./file-lint.ts";
import { textToCheck } from "./stand-in.ts";

type Options = [{ readonly strict?: boolean }?];

// The pages are installed with the package, so they always describe the version in use.
const createRule = RuleCreator((name) => pathToFileURL(ownFile(`docs/rules/${name}.md`)).href);

/** By the program's node, as oxlint hands every file's rules the same `sourceCode`. */
const lints = new WeakMap<object, FileLint | undefined>();

export function ruleOf(check: Check): TSESLint.RuleModule<string, Options> {
  const messages = Object.entries(check.messages).map(([id, text]) => [id, `${text}{{missingRuntime}}`]);
  return createRule<Options, string>({
    name: check.name,
    meta: {
      type: "problem",
      docs: { description: check.description },
      fixable: "code",
      hasSuggestions: true,
      messages: {
        ...Object.fromEntries(messages),
        unparsed: "mcp-harden cannot parse this file: {{reason}}",
      },
      schema: [
        {
          type: "object",
          properties: {
            strict: { type: "boolean", description: "Ask for everything that the migration would change." },
          },
          additionalProperties: false,
        },
      ],
    },
    // Every rule joins in before any reports, because their fixes are planned together.
    create: (context) => ({
      Program(program) {
        if (!lints.has(program)) {
          const text = textToCheck(context.sourceCode.text);
          lints.set(program, text === undefined ? undefined : new FileLint(context, text));
        }
        lints.get(program)?.enable(check, context.options[0]?.strict ?? false);
      },
      "Program:exit"(program) {
        for (const report of lints.get(program)?.reportsOf(check) ?? []) context.report(report);
      },
    }),
  });
}

import manifest from "../package.json" with { type: "json" };
import { Refusal } from "../project/refusal.ts";
import { parseCheckArguments, parseMigrateArguments } from "./arguments.ts";
import { github } from "./formats/github.ts";
import { HELP } from "./help.ts";
import { printable } from "../terminal/text.ts";

/** Runs a command line and resolves to its exit code. A command's code is loaded only when it is asked for. */
export async function run(argv: string[]): Promise<number> {
  const [command, ...rest] = argv;
  if (command === "logs") return (await import("../logs/command.ts")).runLogs(rest);
  if (command === "drill") return (await import("../drill/command.ts")).runDrill(rest, github);

  const flags = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  if (flags.includes("--help") || flags.includes("-h")) return print(HELP);
  if (flags.includes("--version") || flags.includes("-v")) return print(manifest.version);

  try {
    return command === "check"
      ? (await import("./check.ts")).runCheck(parseCheckArguments(rest))
      : await (await import("./migrate.ts")).runMigrate(parseMigrateArguments(argv));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    console.error(`mcp-harden: ${printable(error.message)}\nSee mcp-harden --help.`);
    return 2;
  }
}

function print(text: string): number {
  console.log(text);
  return 0;
}

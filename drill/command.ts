import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Refusal } from "../project/refusal.ts";
import { annotations, type Annotation } from "./annotations.ts";
import { fails, isReached, type Results } from "./cell.ts";
import { resolveLaunch } from "./launcher.ts";
import { HELP, readOptions, type Options } from "./options.ts";
import { closeSandboxes } from "./sandbox.ts";
import { findingsIn, toJson } from "./saved-run.ts";
import { checkTools, isSchema } from "./schemas.ts";
import { Session, type Tool } from "./session.ts";
import { listed, showProgress, tell } from "./shown-text.ts";
import { Sources } from "./sources.ts";
import { Starter } from "./startup.ts";
import { notReached, stylish } from "./stylish.ts";
import { Variables } from "./variables.ts";

type Annotate = (annotations: readonly Annotation[]) => string;

/** Runs `mcp-harden drill` with the arguments after `drill`, and resolves to the exit code. */
export async function runDrill(argv: string[], annotate: Annotate): Promise<number> {
  try {
    const options = readOptions(argv);
    if (options === "help") {
      console.log(HELP);
      return 0;
    }
    const results = await drill(options);
    process.stdout.write(format(results, options, annotate));
    if (options.format !== "stylish") tell(notReached(results.cells));
    if (options.save !== undefined) save(options.save, results);
    if (results.schemas.length > 0 || findingsIn(results.cells, options.baseline).some(fails)) return 1;
    if (results.cells.some(isReached)) return 0;
    throw new Refusal("No tool was reached, so nothing was tested.");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    tell(`mcp-harden: ${error.message}`);
    return 2;
  }
}

async function drill(options: Options): Promise<Results> {
  const launch = resolveLaunch(options.command, options.variables);
  if (launch.skippedScripts.length > 0) tell(`Not running the script ${launch.skippedScripts.join(" or ")}.`);
  const compile = launch.compilesTypeScript ? (await import("./typescript/compile.ts")).compile : undefined;
  const sources = new Sources(launch.entry, compile);
  const variables = new Variables(launch, sources);
  const starter = new Starter(launch, variables);

  const samples = fs.mkdtempSync(path.join(os.tmpdir(), "mcp-harden-drill-"));
  const sampleFile = path.join(samples, "sample.txt");
  fs.writeFileSync(sampleFile, "sample\n");
  const cleanUp = (): void => {
    closeSandboxes();
    fs.rmSync(samples, { recursive: true, force: true });
    showProgress("");
  };
  // The listener stays until the clean-up is done, or a second Ctrl-C would cut it short.
  const onSignal = (signal: NodeJS.Signals): void => {
    cleanUp();
    process.off(signal, onSignal);
    process.kill(process.pid, signal);
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) process.on(signal, onSignal);
  // An uncaught error skips the `finally` below.
  process.on("exit", cleanUp);

  try {
    showProgress("Starting the server");
    const { client, tools: list, activity } = await starter.start();
    const tools = selectTools(list, options);
    const session = new Session({ starter, variables, sources, faults: options.faults, sampleFile }, client);
    const cells = await session.run(tools, (done) =>
      showProgress(`Drilling ${done + 1} of ${tools.length} tools`),
    );
    showProgress("");
    if (options.format === "stylish" && variables.plantedNames.length > 0) {
      console.log(`Made up ${listed(variables.plantedNames, 10)}.\n`);
    }
    const printed = variables.secrets.filter(({ value }) => activity.stderr.includes(value));
    if (printed.length > 0)
      tell(`Warning: the server prints ${listed(printed.map(({ name }) => name))} as it starts.`);
    const schemas = checkTools(list).filter(({ tool }) => options.tools?.includes(tool) ?? true);
    return { cells, schemas, entry: launch.entry };
  } finally {
    process.off("exit", cleanUp);
    cleanUp();
  }
}

function selectTools(list: readonly unknown[], { tools: wanted, toolArguments }: Options): Tool[] {
  const tools = new Map<string, Tool>();
  for (const { name, inputSchema } of list.filter(isSchema)) {
    if (typeof name === "string") tools.set(name, { name, inputSchema, given: toolArguments.get(name) });
  }
  const unknown = [...(wanted ?? []), ...toolArguments.keys()].find((name) => !tools.has(name));
  if (unknown !== undefined)
    throw new Refusal(`The server has no tool "${unknown}". It has ${listed([...tools.keys()], 30)}.`);
  return [...tools.values()].filter(({ name }) => wanted?.includes(name) ?? true);
}

function format(results: Results, { format, baseline }: Options, annotate: Annotate): string {
  if (format === "json") return toJson(results);
  return format === "github" ? annotate(annotations(results, baseline)) : stylish(results, baseline);
}

function save(file: string, results: Results): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, toJson(results));
  } catch (error) {
    throw new Refusal(`Cannot write ${file}: ${(error as Error).message}`);
  }
}

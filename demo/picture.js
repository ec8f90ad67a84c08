// `npm run demo:picture`: draws the drill's tables for the demo's server, from a real run, as docs/drill.svg.
import fs from "node:fs";
import ansiToSvg from "ansi-to-svg";
import picocolors from "picocolors";
import { copyFragileServer, DRILL } from "./fragile-server.js";

const [file = new URL("../docs/drill.svg", import.meta.url)] = process.argv.slice(2);
const { cyan } = picocolors.createColors(true);
const mcpHarden = copyFragileServer();
const inColour = { env: { ...process.env, FORCE_COLOR: "1", NO_COLOR: undefined } };
const prompt = (args) => cyan(["$ npx mcp-harden", ...args].join(" "));
const table = () =>
  mcpHarden(DRILL, inColour)
    .split("\n\n")
    .find((part) => part.includes("refused"));

const before = table();
mcpHarden([], inColour);
const screen = [prompt(DRILL), before, "", prompt([]), prompt(DRILL), table()].join("\n");
const style = {
  ...{ paddingTop: 16, paddingRight: 16, paddingBottom: 16, paddingLeft: 16 },
  fontFamily: "Menlo, DejaVu Sans Mono, Liberation Mono, monospace",
  colors: {
    backgroundColor: "#0d1117",
    foregroundColor: "#e6edf3",
    red: "#ff7b72",
    green: "#56d364",
    yellow: "#e3b341",
    cyan: "#79c0ff",
  },
};
// SVG collapses a run of plain spaces.
fs.writeFileSync(file, ansiToSvg(screen.replaceAll(" ", "\u00a0"), style));

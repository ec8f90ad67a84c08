// `npm run demo`: drills a copy of a fragile server, migrates it, and drills it again.
import picocolors from "picocolors";
import { copyFragileServer, DRILL } from "./fragile-server.js";

const colors = picocolors.createColors(Boolean(process.stdout.isTTY) && picocolors.isColorSupported);
const mcpHarden = copyFragileServer();

function step(title, args) {
  console.log(`\n${colors.bold(colors.cyan(title))}\n${colors.dim(["$ mcp-harden", ...args].join(" "))}\n`);
  mcpHarden(args);
}

step(
  "1. Fail what a fragile server (fixtures/demo) depends on",
  DRILL.toSpliced(1, 0, "--save", "before.json"),
);
step("2. Migrate it", []);
step("3. Fail the same things again", DRILL.toSpliced(1, 0, "--baseline", "before.json"));

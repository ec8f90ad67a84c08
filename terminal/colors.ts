import picocolors from "picocolors";

// On its own, picocolors also colours piped output on Windows and in CI, which spoils a saved diff.
const wanted = Boolean(process.stdout.isTTY || process.env.FORCE_COLOR) && process.env.FORCE_COLOR !== "0";

export default picocolors.createColors(wanted && picocolors.isColorSupported);

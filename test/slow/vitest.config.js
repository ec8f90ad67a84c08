import { defineConfig } from "vitest/config";
import { SLOW_FILES } from "./files.js";

export default defineConfig({ test: { include: SLOW_FILES, testTimeout: 120_000, hookTimeout: 300_000 } });

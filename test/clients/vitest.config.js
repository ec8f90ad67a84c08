import { defineConfig } from "vitest/config";
import base from "../../vitest.config.js";

export default defineConfig({
  test: {
    ...base.test,
    include: ["test/clients/*.test.js"],
    exclude: [],
    // Some clients would send a loopback request through the machine's proxy.
    env: { NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1", AWS_EC2_METADATA_DISABLED: "true" },
  },
});

import type { Check } from "../check.ts";
import { makeFactory } from "../http/server-factory.ts";
import { HTTP_TRANSPORT, sharedServersOf } from "../http/shared-servers.ts";
import { rangeOf, textOf } from "../syntax/tree.ts";

export const noSharedServer: Check<"shared"> = {
  name: "no-shared-server",
  description: "Disallow connecting one server to every HTTP session",
  messages: {
    shared:
      "'{{server}}' is made once, but connected for each client. The SDK refuses a second connection while one is open, and older versions send replies to the wrong client. Move its set-up into a function, and write createMcpServer().connect(transport).",
  },
  mayApply: ({ text }) => HTTP_TRANSPORT.test(text) && /\bconnect\b/.test(text),
  run: (file) =>
    sharedServersOf(file).map((shared) => {
      const edits = makeFactory(shared);
      return {
        range: rangeOf(shared.connect.callee),
        messageId: "shared",
        data: { server: textOf(shared.server) },
        ...(edits && { fix: { edits, imports: [] } }),
      };
    }),
};

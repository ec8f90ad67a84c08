// What authors do with the error of `work`. None of this is migrated, so the runtime may never see that error.
import { text } from "../runtime/in-memory.js";

export const OWN_WORDS = "The order could not be saved.";

export const thrown = (work) => () => work().then(() => text("saved"));
export const reworded = (work) => () => thrown(work)().catch(() => ({ ...text(OWN_WORDS), isError: true }));
export const swallowed = (work) => () => thrown(work)().catch(() => text("[]"));

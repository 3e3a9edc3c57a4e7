import type { LibrarianHandlers } from "../generated/librarian.js";

export default {} satisfies LibrarianHandlers;

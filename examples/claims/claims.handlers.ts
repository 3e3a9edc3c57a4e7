import type { ClaimsHandlers } from "../generated/claims.js";

export default {} satisfies ClaimsHandlers;

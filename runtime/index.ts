export { AdkError, type ErrorKind } from "./core/error.js";

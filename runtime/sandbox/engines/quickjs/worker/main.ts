import { startThread } from "../../wasm/worker/start-thread.js";

startThread();

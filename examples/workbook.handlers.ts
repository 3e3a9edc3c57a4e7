import type { WorkbookHandlers } from "./generated/workbook.js";

export default {} satisfies WorkbookHandlers;

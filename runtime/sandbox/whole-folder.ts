export { makeWholeFolder } from "../../packaging/install/whole-folder.js";

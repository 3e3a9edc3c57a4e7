import { parse, stringify } from "yaml";
import { importProject } from "../../generator/import/import-project.js";

/** Imports `root.yaml` from these configs, each given as text or as data. */
export function convert(files) {
  const read = (path) =>
    path in files
      ? Buffer.from(typeof files[path] === "string" ? files[path] : stringify(files[path]))
      : "there is no such file";
  const project = { dir: "/project", folders: { spec: "spec", generated: "generated" }, read };
  const { spec, notes } = importProject("root.yaml", read, "spec/app.agent.yaml", project);
  const listed = notes.map(({ place, message }) => `${place.file}:${place.line} ${message}`).join("\n");
  return { ...parse(spec), text: spec, notes: listed };
}

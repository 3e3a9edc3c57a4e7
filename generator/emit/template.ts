import { readFileSync } from "node:fs";
import Handlebars from "handlebars";
import { packageFile } from "../../runtime/machine/package-file.js";

const compiled = new Map<string, HandlebarsTemplateDelegate>();

/** Fills a file of `templates/`. Templates do layout only: `data` is escaped already, and is never template source. */
export function renderTemplate(name: string, data: object): string {
  let template = compiled.get(name);
  if (!template) {
    const source = readFileSync(packageFile(`templates/${name}.hbs`), "utf8").replaceAll("\r\n", "\n");
    template = Handlebars.compile(source, { noEscape: true, strict: true });
    compiled.set(name, template);
  }
  return template(data);
}

import type { VNode } from "preact";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import type { Json, JsonObject } from "../../runtime/core/json.js";
import type { JsonSchema } from "../../runtime/core/json-schema.js";
import { refName } from "../../runtime/values/schema/refs.js";
import type { Conversation } from "../conversation/conversation.js";
import { Dialog } from "../widgets/dialog.js";

const HOW_TO_WRITE: Readonly<Record<string, string>> = {
  integer: "a whole number, such as 42",
  number: "a number, such as 2.5",
  boolean: "true or false",
  string: "text in double quotes",
  array: 'a list in JSON, such as [1, 2] or ["a", "b"]',
  object: 'an object in JSON, such as {"name": "Ada"}',
  null: "null",
};

/** The keys that a user can set. A `temp:` key lasts for one turn, so setting it beforehand does nothing. */
export function settableKeys({ state = {} }: AppDeclaration): string[] {
  return Object.keys(state).filter((key) => !key.startsWith("temp:"));
}

export function missingKeys(declaration: AppDeclaration, state: JsonObject): string[] {
  return settableKeys(declaration).filter((key) => {
    const declared = declaration.state?.[key];
    return declared?.required && declared.schema.default === undefined && !Object.hasOwn(state, key);
  });
}

interface StateDialogProps {
  readonly declaration: AppDeclaration;
  readonly conversation: Conversation;
  readonly onClose: () => void;
}

export function StateDialog({ declaration, conversation, onClose }: StateDialogProps): VNode {
  const { state } = conversation.snapshot;
  const missing = missingKeys(declaration, state);
  const fields = [...new Set([...missing, ...settableKeys(declaration)])].map((key) => {
    const own = declaration.state?.[key]?.schema ?? {};
    const schema = { ...(own.$ref ? declaration.types?.[refName(own.$ref)] : undefined), ...own };
    return { key, schema, initial: textOf(Object.hasOwn(state, key) ? state[key] : schema.default, schema) };
  });

  const save = async (form: FormData): Promise<void> => {
    const changed = fields.flatMap(({ key, schema, initial }) => {
      const text = String(form.get(key));
      return text === initial ? [] : [[key, parsedValue(key, text, schema)]];
    });
    if (changed.length > 0) await conversation.setState(Object.fromEntries(changed));
  };

  return (
    <Dialog title="Session state" action="Save state" onSubmit={save} onClose={onClose}>
      {fields.map(({ key, schema, initial }) => {
        const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
        const shared = { name: key, id: `state-${key}`, required: missing.includes(key) };
        const kind = isText(schema)
          ? (schema.format ?? "text")
          : `${[schema.type ?? "any"].flat().join(" or ")}, as JSON`;
        const Field = initial.includes("\n") ? "textarea" : "input";
        return (
          <label key={key} for={shared.id}>
            <span>
              <code>{key}</code>{" "}
              <span class="meta">{[!choices && kind, shared.required && "required"].filter(Boolean).join(" · ")}</span>
            </span>
            {choices ? (
              <select {...shared}>
                {initial === "" && <option value="">Not set</option>}
                {choices.map((choice) => (
                  <option key={choice} selected={textOf(choice, schema) === initial}>
                    {textOf(choice, schema)}
                  </option>
                ))}
              </select>
            ) : (
              <Field {...shared} defaultValue={initial} autocomplete="off" spellcheck={false} />
            )}
            {schema.description && <span class="meta">{schema.description}</span>}
          </label>
        );
      })}
    </Dialog>
  );
}

function isText(schema: JsonSchema): boolean {
  return schema.type === "string" || (schema.enum?.every((choice) => typeof choice === "string") ?? false);
}

function textOf(value: Json | undefined, schema: JsonSchema): string {
  if (value === undefined) return "";
  return isText(schema) ? String(value) : JSON.stringify(value);
}

function parsedValue(key: string, text: string, schema: JsonSchema): Json {
  try {
    return isText(schema) ? text : JSON.parse(text);
  } catch {
    const types = schema.type === undefined ? undefined : [schema.type].flat();
    const wanted = types?.map((type) => HOW_TO_WRITE[type]).join("; or ");
    throw new Error(`The value of ${key} must be ${wanted ?? "JSON, in which text needs double quotes"}.`);
  }
}

import { describe, expect, test } from "vitest";
import type { JsonSchema } from "../../../runtime/core/json-schema.js";
import type { Language } from "../../../runtime/core/tool.js";
import { type HostDeclaration, pathOf } from "../../../runtime/sandbox/functions/host-declaration.js";
import { searchFunctions } from "../../../runtime/sandbox/functions/search/search.js";
import { CATALOGUE } from "./catalogue.js";
import { QUERIES } from "./queries.js";

function declared(name: string, description = "", more: Partial<HostDeclaration> = {}): HostDeclaration {
  return { name, description, parameters: { type: "object", properties: {} }, ...more };
}

function found(query: string, functions = CATALOGUE): string[] {
  return searchFunctions(functions, query, "python").match(/(?<=^# )\S+(?=( \(abridged\))?$)/gm) ?? [];
}

describe("ranking", () => {
  test("of 1,000 functions, the wanted one is in the first five for at least 90% of the queries", () => {
    expect([new Set(CATALOGUE.map(pathOf)).size, QUERIES.length]).toEqual([1000, 50]);
    const missed = QUERIES.filter(([query, wanted]) => !found(query).includes(wanted));
    expect(missed.length, missed.join("\n")).toBeLessThanOrEqual(5);
  });

  test("a path comes first", () => {
    const paths = CATALOGUE.filter((_, index) => index % 7 === 0).map(pathOf);
    expect(paths.map((path) => found(path)[0])).toEqual(paths);
  });

  test("a name gives every function that has it, and a group beside it decides their order", () => {
    const namesakes = ["billing.get_customer", "support.get_customer", "shop.get_customer"];
    expect(found("get_customer").slice(0, 3).sort()).toEqual(namesakes.sort());
    expect(found("shop get_customer")[0]).toBe("shop.get_customer");
  });

  test("one query may name several functions", () => {
    const firstTwo = found("crm.close_deal(), wipe_device").slice(0, 2);
    expect(firstTwo).toEqual(["crm.close_deal", "office.wipe_device"]);
  });

  test("a summary that says no more than the query comes before one that does", () => {
    const pair = [declared("op1", "Create a note on an order."), declared("op2", "Create an order.")];
    expect(found("new order", pair)).toEqual(["op2", "op1"]);
  });

  const functions = [
    declared("fetchHTTPStatus"),
    declared("list_invoices", "", { group: "back-office" }),
    declared("refund_customer"),
    declared("roll_back"),
    declared("get_item"),
    declared("getItem"),
    declared("do"),
    declared("a1", "查询订单的物流状态。"),
    declared("a2", "为客户办理退款。"),
    declared("a3", "会議室を予約します。"),
    declared("a4", "주문을 취소합니다."),
    declared("a5", "Отправить письмо клиенту."),
    declared("a6", "Réserve une chambre d'hôtel."),
    declared("a7", "", { parameters: { type: "object", properties: { postalCode: { type: "string" } } } }),
  ];

  test.each([
    ["http status", "fetchHTTPStatus"],
    ["fetch-http-status", "fetchHTTPStatus"],
    ["RefundCustomer", "refund_customer"],
    ["getItem", "getItem"],
    ["get_item", "get_item"],
    ["do", "do"],
    ["invoice", "list_invoices"],
    ["refunding customers", "refund_customer"],
    ["client", "refund_customer"],
    ["custmer", "refund_customer"],
    ["refnud", "refund_customer"],
    ["invo", "list_invoices"],
    ["rollback now", "roll_back"],
    ["back_office", "list_invoices"],
    ["订单物流", "a1"],
    ["我想退款", "a2"],
    ["予約", "a3"],
    ["주문 취소", "a4"],
    ["письма", "a5"],
    ["hotel", "a6"],
    ["postal code", "a7"],
  ])("%s finds %s", (query, wanted) => {
    expect(found(query, functions)[0]).toBe(wanted);
  });
});

describe("the answer", () => {
  test.each<[Language, string[]]>([
    ["python", ["# billing.refund_payment\nclass BillingRefundPaymentResult(", "def refund_payment(payment_id: str)"]],
    ["javascript", ["// billing.refund_payment\ntype BillingRefundPaymentResult =", "function refund_payment(args:"]],
  ])("holds stubs with their types, in %s", (language, parts) => {
    const answer = searchFunctions(CATALOGUE, "refund a payment", language);
    for (const part of parts) expect(answer).toContain(part);
  });

  test("holds five matches at most, and no function that does not match", () => {
    expect(found("invoice")).toHaveLength(5);
    expect(found("viruses")).toEqual(["tracker.scan_attachment"]);
  });

  test("is a sentence when nothing matches", () => {
    expect(searchFunctions(CATALOGUE, "xylophone", "python")).toMatch(/^No function matches\./);
    expect(searchFunctions([], "", "python")).toBe("There are no functions.");
  });

  test("names every function of a group that is asked for", () => {
    const names = CATALOGUE.filter(({ group }) => group === "shop").map(({ name }) => name);
    expect(searchFunctions(CATALOGUE, "Shop", "python")).toContain(`# All 100 in this group: ${names.join(", ")}.`);
    expect(found("Shop").map((path) => path.split(".")[0])).toEqual(Array(5).fill("shop"));
  });

  test("counts the names of a huge group that it has no room for", () => {
    const oneGroup = CATALOGUE.map((each) => ({ ...each, group: "all" }));
    const answer = searchFunctions(oneGroup, "all", "python");
    expect(answer).toMatch(/All 1000 in this group: list_invoices, .*, \d+ not shown\.$/);
    expect(answer.length).toBeLessThan(12_000);
  });

  test.each(["", "  ", "*", "\ud800\0"])("gives the groups for %j, which has no word", (query) => {
    expect(searchFunctions(CATALOGUE, query, "python")).toContain("billing (100), crm (100)");
  });

  test("depends only on the start of a long query", () => {
    expect(found(`wipe device ${"x".repeat(5_000_000)} refund_payment`)).toEqual(found("wipe device xxx"));
    expect(found("退".repeat(1_000_000))).toEqual([]);
  });

  test("takes no word or sign for anything but text", () => {
    expect(found("constructor (?<[\\")).toEqual([]);
  });
});

describe.each<Language>(["python", "javascript"])("a long stub in %s", (language) => {
  const record = (size: number, field: (index: number) => JsonSchema): JsonSchema => ({
    type: "object",
    properties: Object.fromEntries(Array.from({ length: size }, (_, index) => [`field${index}`, field(index)])),
  });

  test("keeps its parameters and the result's own fields, and loses the types beneath", () => {
    const node = (index: number): JsonSchema => ({ $ref: `#/$defs/Node${index}` });
    const $defs = Object.fromEntries(Array.from({ length: 25 }, (_, index) => [`Node${index}`, record(25, node)]));
    const parameters = record(2, () => ({ type: "string", description: "Worth keeping." }));
    const functions = [declared("walk", "Walks.", { parameters, response: { ...node(0), $defs } })];
    const answer = searchFunctions(functions, "walk", language);
    for (const part of ["walk (abridged)", "walk(", "Worth keeping.", "field24"]) expect(answer).toContain(part);
    expect(Buffer.byteLength(answer)).toBeLessThanOrEqual(8192);
  });

  test("is cut when even its parameters are too many", () => {
    const parameters = record(2000, () => ({ type: "string" }));
    const functions = [..."abcdef"].map((letter) => declared(`fill_${letter}`, "😀".repeat(9000), { parameters }));
    const answer = searchFunctions(functions, "fill", language);
    expect(answer.match(/fill_.\(/g)).toHaveLength(5);
    expect(answer).not.toMatch(/\p{Cs}/u);
    expect(Buffer.byteLength(answer)).toBeLessThan(16.1 * 1024);
  });
});

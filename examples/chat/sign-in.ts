import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import express, { type Router } from "express";

export interface Account {
  readonly name: string;
  readonly refunds: string[];
}

declare module "adk-gen" {
  interface Locals {
    account?: Account;
  }
}

const accounts = new Map<string, Account>();
const signedIn = new Map<string, Account>();

export function accountOf({ headers }: IncomingMessage): Account | undefined {
  return signedIn.get(/(?:^|; )shop=([\w-]+)/.exec(headers.cookie ?? "")?.[1] ?? "");
}

/** Stands for your own sign-in: any name gets an account, with the one password. */
export function signIn(password: string): Router {
  return express
    .Router()
    .post("/sign-in", express.urlencoded(), ({ body }, response) => {
      const name = String(body?.name ?? "");
      if (!/^\w{1,40}$/.test(name) || body.password !== password) return response.redirect("/?refused");
      const [token, account] = [randomUUID(), accounts.get(name) ?? { name, refunds: [] }];
      accounts.set(name, account);
      signedIn.set(token, account);
      response.cookie("shop", token, { httpOnly: true, sameSite: "strict" }).redirect("/");
    })
    .get("/account", (request, response) => response.json(accountOf(request) ?? null));
}

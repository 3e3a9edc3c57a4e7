// A stand-in for the insurer's API. It prints its address, and then each payout.

import { serve } from "@hono/node-server";
import { Hono } from "hono";

const CLAIMS = [
  { id: "C-1", customer: "ada", text: "A hailstone broke the skylight.", cents: 12_000 },
  { id: "C-2", customer: "ada", text: "The whole roof is gone.", cents: 950_000 },
  { id: "C-3", customer: "ada", text: "Rain ruined a carpet.", cents: 4000 },
];

const api = new Hono()
  .get("/claims", (c) => c.json(CLAIMS.filter(({ customer }) => customer === c.req.query("customer"))))
  .post("/claims/:id/payouts", async (c) => {
    const { cents } = await c.req.json<{ cents: number }>();
    console.log(`paid ${cents} for ${c.req.param("id")}`);
    return c.json({ receipt: `R-${c.req.param("id")}` }, 201);
  });

serve({ fetch: api.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 8787) }, ({ port }) => {
  console.log(`http://127.0.0.1:${port}`);
});

import type { Order, RefundsHandlers } from "../generated/refunds.js";

const LARGE_CENTS = 10_000;

const returns: Order[] = [
  { id: "A-1", cents: 1900 },
  { id: "A-2", cents: 64_000 },
  { id: "A-3", cents: 3900 },
  { id: "A-4", cents: 12_500 },
  { id: "A-5", cents: 800 },
];

export default {
  list_returns: () => returns,

  is_large: ({ cents }) => cents >= LARGE_CENTS,

  refund({ order_id, cents }, { state }) {
    const order = returns.find(({ id }) => id === order_id);
    if (!order || cents > order.cents) throw new Error(`no returned order ${order_id} has ${cents} cents to refund`);
    state.update("refunded", (refunded) => [...refunded, order_id]);
    return `R-${order_id}`;
  },
} satisfies RefundsHandlers;

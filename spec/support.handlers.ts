import type { Order, SupportHandlers } from "../generated/support.js";

/** What a customer may get back, in all, before a person has to agree. */
const ALLOWANCE_CENTS = 2000;

const ordersByCustomer = new Map<string, Order[]>([
  ["c-1", [{ id: "A-100", item: "kettle", paid_cents: 6400, status: "delivered" }]],
  ["c-2", [{ id: "A-101", item: "lamp", paid_cents: 3900, status: "shipped" }]],
]);

export default {
  list_orders: (_, { state }) => ordersByCustomer.get(state.get("customer_id")) ?? [],

  exceeds_allowance: ({ cents }, { state }) =>
    Object.values(state.get("user:refunded_cents")).reduce((sum, paid) => sum + paid, cents) > ALLOWANCE_CENTS,

  refund({ order_id, cents }, { state }) {
    const order = ordersByCustomer.get(state.get("customer_id"))?.find(({ id }) => id === order_id);
    if (!order) throw new Error(`this customer has no order ${order_id}`);
    let refundable = order.paid_cents;
    // One step, so that two refunds at once cannot both spend the same balance.
    state.update("user:refunded_cents", (refunded) => {
      const total = (refunded[order.id] ?? 0) + cents;
      refundable -= total;
      if (refundable < 0) throw new Error(`only ${refundable + cents} cents are left to refund`);
      return { ...refunded, [order.id]: total };
    });
    return { refundable_cents: refundable };
  },
} satisfies SupportHandlers;

import type { ShopHandlers } from "../generated/shop.js";

export default {
  refund: ({ order }, { locals }) => {
    locals.account?.refunds.push(order);
    return `Refunded ${order} to ${locals.account?.name}.`;
  },
} satisfies ShopHandlers;

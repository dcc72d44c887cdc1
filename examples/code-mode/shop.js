// The tools of the two servers: 5,000 customers in one, and their 5,000 invoices in the other.

const ROWS = 5000;
const READS = { readOnlyHint: true };

const customers = Array.from({ length: ROWS }, (_, id) => ({
  id,
  name: `Customer ${id}`,
  email: `customer${id}@example.com`,
  plan: id % 5 === 0 ? "business" : "personal",
}));
const invoices = Array.from({ length: ROWS }, (_, n) => ({
  number: `INV-${n}`,
  customerId: (n * 7) % ROWS,
  cents: 1000 + n,
  daysLate: n % 250 === 0 ? 45 : n % 30,
}));

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const [number, string] = [{ type: "number" }, { type: "string" }];

const listing = (description, rows, columns) => ({
  description,
  annotations: READS,
  outputSchema: object({ rows: { type: "array", items: object(columns) } }),
  run: () => ({ rows }),
});

/** `onWrite` is told of each write, in words. */
export const shop = (onWrite) => ({
  crm: {
    customers: listing("Lists all customers.", customers, { id: number, name: string, email: string, plan: string }),
    flag: {
      description: "Adds a note to a customer's record.",
      annotations: { destructiveHint: false },
      inputSchema: object({ customerId: number, note: string }),
      run: ({ customerId }) => onWrite(`flagged customer ${customerId}`),
    },
  },
  billing: {
    invoices: listing("Lists the unpaid invoices.", invoices, {
      number: string,
      customerId: number,
      cents: number,
      daysLate: number,
    }),
    remind: {
      description: "Mails a reminder to each of these addresses.",
      inputSchema: object({ emails: { type: "array", items: string } }),
      run: ({ emails }) => onWrite(`reminded ${emails.length} customers`),
    },
  },
});

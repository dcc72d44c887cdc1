// Stands in for a model: it writes this script, and then repeats what the script returned.

export const SCRIPT = `const [customers, invoices] = await Promise.all([tools.crm__customers({}), tools.billing__invoices({})]);
const byId = new Map(customers.rows.map((customer) => [customer.id, customer]));
const late = invoices.rows.filter((invoice) => invoice.daysLate > 30 && byId.get(invoice.customerId).plan === "business");
await Promise.all(late.map(({ customerId, number }) => tools.crm__flag({ customerId, note: number + " is overdue" })));
await tools.billing__remind({ emails: late.map(({ customerId }) => byId.get(customerId).email) });
return "Flagged and reminded " + late.length + " customers.";`;

export function pretendModel({ messages }) {
  const { role, content } = messages.at(-1);
  return role === "tool" ? content[0].text : { toolCalls: [{ name: "run_code", arguments: { code: SCRIPT } }] };
}

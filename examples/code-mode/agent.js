import { createAgent } from "waypost";
import { codeMode } from "waypost/code";
import { pretendModel } from "./pretend-model.js";

export const TASK = "Flag the business customers whose invoices are more than 30 days late, and remind them.";
export const THREAD = { thread: "overdue" };

export const configFor = (url = "http://127.0.0.1:3000") => ({
  mcpServers: { crm: { url: `${url}/crm` }, billing: { url: `${url}/billing` } },
});

// `remind` is destructive, so it waits for a person.
export const collector = (hub) => createAgent({ hub, model: pretendModel, code: codeMode() });

export async function approveAll(agent) {
  const { interrupts } = await agent.getState(THREAD);
  const approvals = interrupts.filter(({ kind }) => kind === "approval");
  return agent.resume(Object.fromEntries(approvals.map(({ id }) => [id, { approved: true }])), THREAD);
}

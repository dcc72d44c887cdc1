import { connect, indexedDbStore } from "waypost";
import { approveAll, collector, configFor, TASK, THREAD } from "./agent.js";

const [status, start, approve] = ["output", "#start", "#approve"].map((selector) => document.querySelector(selector));

const hub = await connect(configFor(import.meta.env.VITE_SERVERS_URL), { store: indexedDbStore("code-mode") });
const agent = collector(hub);

function show({ text = "", interrupts = [] } = {}) {
  const [question] = interrupts;
  status.textContent = question
    ? `${question.kind}: ${question.tool} ${JSON.stringify(question.arguments, null, 2)}`
    : text;
  start.hidden = Boolean(question);
  approve.hidden = question?.kind !== "approval";
}

function run(work) {
  start.hidden = approve.hidden = true;
  status.textContent = "Working…";
  work.then(show, (error) => show({ text: error.message }));
}

start.onclick = () => run(agent.invoke(TASK, THREAD));
approve.onclick = () => run(approveAll(agent));
show(await agent.getState(THREAD).catch(() => undefined));

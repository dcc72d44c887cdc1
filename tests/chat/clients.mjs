// The real clients, without a page.

import assert from "node:assert/strict";
import { HttpAgent } from "@ag-ui/client";
import {
  AbstractChat,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
  validateUIMessages,
} from "ai";
import { toUiMessages } from "waypost/chat";
import { until } from "../support/common.mjs";

export const whenAnswered = (chat) =>
  lastAssistantMessageIsCompleteWithApprovalResponses(chat) || lastAssistantMessageIsCompleteWithToolCalls(chat);

/** What `useChat` wraps. `finished` counts its requests, and `states` has each state that a tool's part has had. */
export class Chat extends AbstractChat {
  finished = 0;

  constructor({ messages = [], ...options }) {
    const states = [];
    const keep = (message) => {
      const state = message.parts.findLast((part) => part.toolCallId)?.state;
      if (state && state !== states.at(-1)) states.push(state);
      return structuredClone(message);
    };
    const state = {
      status: "ready",
      messages,
      pushMessage: (message) => (state.messages = [...state.messages, keep(message)]),
      popMessage: () => (state.messages = state.messages.slice(0, -1)),
      replaceMessage: (index, message) => (state.messages = state.messages.with(index, keep(message))),
      snapshot: structuredClone,
    };
    super({ id: "t", state, sendAutomaticallyWhen: whenAnswered, onFinish: () => this.finished++, ...options });
    this.states = states;
  }

  say(text, more) {
    return this.sendMessage({ text, ...more });
  }

  get interrupts() {
    return this.lastMessage.metadata.interrupts;
  }

  /** Answers the approvals that are asked for, in order, and waits for the request that the client then makes. */
  async approve(...answers) {
    const asked = this.lastMessage.parts.filter(({ state }) => state === "approval-requested");
    const before = this.finished;
    for (const [index, approved] of answers.entries()) {
      await this.addToolApprovalResponse({ id: asked[index].approval.id, approved });
    }
    await until(() => this.finished > before && this.status !== "streaming");
  }

  /** Each message on one line. */
  get lines() {
    return linesOf(this.messages);
  }
}

function wordsOf(part) {
  if (part.toolCallId) return `${part.toolName ?? part.type}(${JSON.stringify(part.input)}) ${part.state}`;
  return { text: part.text, reasoning: `(${part.text})`, file: `<${part.mediaType}>` }[part.type] ?? [];
}

export const linesOf = (messages) => messages.map(({ parts }) => parts.flatMap(wordsOf).join(" | "));

export async function stored(agent, thread = "t") {
  return validateUIMessages({ messages: toUiMessages(await agent.getState({ thread })) });
}

/** A reload must show what was streamed, under the same ids. */
export async function assertReloads(chat, agent) {
  const essence = (messages) =>
    messages.map(({ id, role, parts }, index) => ({
      id,
      role,
      line: linesOf(messages)[index],
      results: parts.filter((part) => part.toolCallId).map(({ output, errorText }) => output ?? errorText),
    }));
  assert.deepEqual(essence(await stored(agent, chat.id)), essence(chat.messages));
  await validateUIMessages({ messages: chat.messages });
}

export class AgUi extends HttpAgent {
  events = [];

  constructor({ agUi: url, headers }, options) {
    super({ url, headers, threadId: "t", ...options });
  }

  /** Gives the run's last event. The client itself resolves even after a `RUN_ERROR`. */
  async go(parameters) {
    this.events = [];
    await this.runAgent(parameters, { onEvent: ({ event }) => void this.events.push(event) });
    return this.events.at(-1);
  }

  say(content, parameters) {
    this.addMessage({ id: crypto.randomUUID(), role: "user", content });
    return this.go(parameters);
  }

  answer(interrupt, payload) {
    return this.go({ resume: [{ interruptId: interrupt.id, status: "resolved", payload }] });
  }

  ofType(type) {
    return this.events.filter((event) => event.type === type);
  }

  get lines() {
    const callsOf = ({ toolCalls = [] }) =>
      toolCalls.map((call) => ` ${call.function.name}(${call.function.arguments})`);
    const lineOf = (message) => `${message.role}: ${message.content ?? ""}${callsOf(message).join("")}`;
    return this.messages.filter(({ role }) => role !== "activity").map(lineOf);
  }
}

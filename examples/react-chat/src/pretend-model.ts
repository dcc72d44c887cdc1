// Stands in for a model, so that the example needs no key. It goes by a few words.

import type { Message, ModelFunction } from "waypost";

const WORD_MS = 30;
const STORY = "Once a hiker set out at dawn, with a lantern and a canvas tent. ".repeat(40);

const textOf = ({ content }: Message) =>
  typeof content === "string" ? content : content.map((block) => block.text ?? "").join("");

function replyTo(message: Message): { text: string; call?: { name: string; arguments: Record<string, unknown> } } {
  const said = textOf(message);
  if (message.role === "tool") {
    if (message.isError) return { text: "All right, I have left it as it was." };
    return { text: said.startsWith("[") ? "You have two orders: a storm lantern and a canvas tent." : said };
  }
  if (/refund/i.test(said)) {
    return { text: "I can refund the tent.", call: { name: "shop__refund", arguments: { order: 8, amount: 320 } } };
  }
  if (/order/i.test(said)) return { text: "Let me look.", call: { name: "shop__orders", arguments: {} } };
  const theme = /dark|light/i.exec(said)?.[0].toLowerCase();
  if (theme) return { text: "", call: { name: "set_theme", arguments: { theme } } };
  return { text: /story/i.test(said) ? STORY : "Ask me about your orders, for a refund, or to make the page dark." };
}

export const pretendModel: ModelFunction = async function* ({ messages }) {
  // After a regenerate or an edit, the note before the request lists the writes that were made already.
  const [note, last] = [messages.at(-2), messages.at(-1) as Message];
  const isRefunded = note?.isReminder && /shop__refund .* took effect/.test(textOf(note));
  const { text, call } = isRefunded ? { text: "That refund has been made already.", call: undefined } : replyTo(last);
  for (const word of text.split(/(?<= )/)) {
    await new Promise((resolve) => setTimeout(resolve, WORD_MS));
    yield word;
  }
  if (call) yield { toolCalls: [call] };
};

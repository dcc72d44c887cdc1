// What servers ask in the middle of a call that cannot pause.

import { signal } from "@preact/signals";
import type { ElicitRequest, ElicitResult } from "waypost";

interface Question {
  id: string;
  server: string;
  request: ElicitRequest;
  answer(result: ElicitResult): void;
}

export const questions = signal<Question[]>([]);

export function ask(request: ElicitRequest, { server, signal }: { server: string; signal: AbortSignal }) {
  return new Promise<ElicitResult>((resolve) => {
    const id = crypto.randomUUID();
    const answer = (result: ElicitResult) => {
      questions.value = questions.value.filter((question) => question.id !== id);
      resolve(result);
    };
    signal.addEventListener("abort", () => answer({ action: "cancel" }));
    questions.value = [...questions.value, { id, server, request, answer }];
  });
}

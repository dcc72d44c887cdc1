// What a thread has called, asked and been told, and the tokens that it has used.

import type { AuditEntry } from "waypost";
import { counted } from "../../../js/common/text.ts";
import { moment } from "../../lib/words.ts";
import { BY_OUTCOME } from "../../state/call-standing.ts";
import type { RunView } from "../../state/run-view.ts";
import { Badge, Fold } from "../../ui/basics.tsx";
import { Json } from "../../ui/code.tsx";
import { STANDINGS } from "./call.tsx";

const MAX_SHOWN = 200;

function Entry({ entry }: { entry: AuditEntry }) {
  const { type, kind = "", tool, node, outcome, at, user } = entry;
  const [tone, label] = outcome
    ? STANDINGS[BY_OUTCOME[outcome]]
    : (["plain", type === "answer" ? "Answered" : "Asked"] as const);
  const summary = (
    <>
      <span class="mono name grow">{tool ?? node}</span>
      <Badge tone={tone}>{label}</Badge>
    </>
  );
  const about = [kind.replace("_", " "), at && moment(at), user && `by ${user}`].filter(Boolean).join(", ");
  return (
    <li>
      <Fold summary={summary}>
        {() => (
          <>
            <span class="hint">{about}</span>
            <Json value={entry.answer ?? entry.arguments ?? entry.value ?? null} />
          </>
        )}
      </Fold>
    </li>
  );
}

function tokensIn({ state, stored }: RunView) {
  const replies = Array.isArray(state.messages) ? state.messages.map((message) => message?.usage) : [stored?.usage];
  const sum = (key: "inputTokens" | "outputTokens") => replies.reduce((all, usage) => all + (usage?.[key] ?? 0), 0);
  return { input: sum("inputTokens"), output: sum("outputTokens") };
}

export function Audit({ view }: { view: RunView }) {
  const [{ input, output }, { audit }] = [tokensIn(view), view];
  return (
    <>
      <p class="hint">
        {counted(input + output, "token")} used: {input.toLocaleString("en")} in, {output.toLocaleString("en")} out.
      </p>
      {audit.length > MAX_SHOWN && <p class="hint">The latest {MAX_SHOWN} entries:</p>}
      <ol class="audit" aria-label="Audit">
        {audit.slice(-MAX_SHOWN).map((entry, index) => (
          <Entry key={index} entry={entry} />
        ))}
      </ol>
    </>
  );
}

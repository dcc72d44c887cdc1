import { useMemo } from "preact/hooks";
import type { ElicitRequest, ElicitResult } from "waypost";
import { FormDraft, SchemaForm } from "../form/form.tsx";
import { questions } from "../state/questions.ts";
import { Button, Link } from "../ui/basics.tsx";
import { Dialog } from "../ui/dialog.tsx";

export function Elicitation({
  request,
  onAnswer,
}: {
  request: ElicitRequest;
  onAnswer(answer: ElicitResult): unknown;
}) {
  const schema = request.mode === "url" ? undefined : request.requestedSchema;
  const draft = useMemo(() => new FormDraft(schema), []);
  const refusals = (
    <>
      <Button onClick={() => onAnswer({ action: "decline" })}>Decline</Button>
      <Button kind="quiet" onClick={() => onAnswer({ action: "cancel" })}>
        Cancel
      </Button>
    </>
  );
  return (
    <div class="stack">
      <p class="said">{request.message}</p>
      {request.mode === "url" ? (
        <>
          <p>
            It wants you to open <Link href={request.url}>{request.url}</Link>. Do so only if you trust that address.
          </p>
          <div class="row">
            <Button kind="primary" onClick={() => onAnswer({ action: "accept" })}>
              I have finished there
            </Button>
            {refusals}
          </div>
        </>
      ) : (
        <SchemaForm
          title="Answer"
          schema={schema}
          draft={draft}
          isChecked
          onSubmit={(content) => onAnswer({ action: "accept", content: content as ElicitResult["content"] })}
        >
          <Button kind="primary">Submit</Button>
          {refusals}
        </SchemaForm>
      )}
    </div>
  );
}

export function QuestionDialog() {
  const [question] = questions.value;
  if (!question) return null;
  return (
    <Dialog key={question.id} title={`${question.server} asks`} onClose={() => question.answer({ action: "cancel" })}>
      <Elicitation request={question.request} onAnswer={question.answer} />
    </Dialog>
  );
}

import type { Interrupt } from "waypost";

interface Props {
  approval: Interrupt & { kind: "approval" };
  onAnswer(answer: { approved: boolean; arguments?: Record<string, unknown> }): void;
}

/** Asks about one call. Its numbers and texts can be changed before it is approved. */
export function ApprovalCard({ approval, onAnswer }: Props) {
  const fields = Object.entries(approval.arguments);
  const isEditable = (value: unknown) => typeof value === "number" || typeof value === "string";

  function approve(form: FormData) {
    const edited = fields.map(([name, value]) => {
      if (!isEditable(value)) return [name, value];
      return [name, typeof value === "number" ? Number(form.get(name)) : form.get(name)];
    });
    onAnswer({ approved: true, arguments: Object.fromEntries(edited) });
  }

  return (
    <form className="approval" aria-label="Approval" action={approve}>
      <h2>
        Allow <code>{approval.tool}</code>?
      </h2>
      {fields.map(([name, value]) => (
        <label key={name}>
          {name}
          <input
            name={name}
            type={typeof value === "number" ? "number" : "text"}
            step="any"
            defaultValue={isEditable(value) ? value : JSON.stringify(value)}
            readOnly={!isEditable(value)}
            required={typeof value === "number"}
          />
        </label>
      ))}
      <footer>
        <button type="button" onClick={() => onAnswer({ approved: false })}>
          Refuse
        </button>
        <button type="submit" className="primary">
          Approve
        </button>
      </footer>
    </form>
  );
}

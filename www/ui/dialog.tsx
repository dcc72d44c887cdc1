import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button, type Parent, Problem, submitting } from "./basics.tsx";
import { useTask } from "./task.ts";

export type Closable = { onClose(): void };

/** Open for as long as it is rendered. */
export function Dialog({ title, onClose, children }: Parent & Closable & { title: string }) {
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement as HTMLElement | null];
    element?.showModal();
    element?.querySelector<HTMLElement>("input, textarea, select")?.focus();
    return () => {
      element?.close();
      queueMicrotask(() => (opener?.isConnected ? opener : document.querySelector("main"))?.focus());
    };
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onCancel={onClose}>
      <div class="dialog-head">
        <h2 id={id}>{title}</h2>
        <Button kind="quiet" icon="close" label="Close" onClick={onClose} />
      </div>
      {children}
    </dialog>
  );
}

interface FormDialogProps extends Parent, Closable {
  title: string;
  action: string;
  isDangerous?: boolean;
  /** It shows a mistake already, so submitting only leads to that. */
  isBlocked?: boolean;
  /** The dialog closes if this resolves, and shows why if it rejects. `signal` is aborted if it is closed first. */
  onSubmit(signal: AbortSignal): Promise<unknown>;
}

export function FormDialog({ title, action, isDangerous, isBlocked, onSubmit, onClose, children }: FormDialogProps) {
  const task = useTask();
  const submit = () =>
    isBlocked
      ? document.querySelector<HTMLElement>("dialog [aria-invalid=true]")?.focus()
      : task.run((signal) => onSubmit(signal).then(() => signal.aborted || onClose()));
  function cancel() {
    task.stop();
    onClose();
  }
  return (
    <Dialog title={title} onClose={cancel}>
      <form class="stack" onSubmit={submitting(submit)}>
        {children}
        {!isBlocked && <Problem error={task.state.error} />}
        <div class="row end">
          <Button onClick={cancel}>Cancel</Button>
          <Button kind={isDangerous ? "danger" : "primary"} isBusy={task.state.isBusy}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

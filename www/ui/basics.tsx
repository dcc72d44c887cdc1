import { useSignal } from "@preact/signals";
import type { ComponentChildren, TargetedSubmitEvent } from "preact";
import type { Progress } from "waypost";
import { forPeople } from "../lib/errors.ts";
import { clipped } from "../lib/words.ts";
import { useGuard } from "./gestures/hold.ts";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "good" | "warn" | "bad" | "busy" | "plain";
export type Parent = { children?: ComponentChildren };

interface ButtonProps extends Parent {
  icon?: IconName;
  /** The name of a button that shows only its icon. */
  label?: string;
  kind?: "primary" | "quiet" | "danger";
  /** Unlike a disabled button, it keeps the focus. */
  isBusy?: boolean;
  /** Without it, the button submits its form. */
  onClick?(): unknown;
}

export function Button({ icon, label, kind, isBusy, onClick, children }: ButtonProps) {
  const { ref, isHeld } = useGuard();
  return (
    <button
      ref={ref}
      type={onClick ? "button" : "submit"}
      class={`button ${kind ?? ""} ${children ? "" : "square"}`}
      aria-label={label}
      title={label}
      aria-disabled={isHeld || isBusy}
      data-held={isHeld}
      onClick={(event) => (isBusy ? event.preventDefault() : onClick?.())}
    >
      {isBusy ? <Spinner /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export const submitting = (submit: () => unknown) => (event: TargetedSubmitEvent<HTMLFormElement>) => {
  event.preventDefault();
  submit();
};

/** Enter in a text box submits its form, and Shift+Enter makes a new line. */
export function submitOnEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  (event.target as HTMLTextAreaElement).form?.requestSubmit();
}

export const Spinner = () => <span class="spinner" aria-hidden="true" />;

export const Waiting = ({ children }: Parent) => (
  <p class="waiting" role="status">
    <Spinner /> {children}
  </p>
);

export const Badge = ({ tone = "plain", children }: Parent & { tone?: Tone }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

/** The package puts the names of settings in backticks. */
export const withInlineCode = (text: string) =>
  clipped(text, 2000)
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));

export function Problem({ error, children }: Parent & { error: unknown }) {
  if (!error) return null;
  const { code, message, hint } = forPeople(error);
  return (
    <div class="notice bad" role="alert">
      <Icon name="warning" />
      <div>
        <p>
          <strong>{withInlineCode(message)}</strong> {typeof code === "string" && <code class="tag">{code}</code>}
        </p>
        {hint && <p>{withInlineCode(hint)}</p>}
        {children}
      </div>
    </div>
  );
}

export const Notice = ({ children }: Parent) => (
  <div class="notice warn" role="status">
    <Icon name="warning" />
    <p>{children}</p>
  </div>
);

export const Empty = ({ icon, title, children }: Parent & { icon: IconName; title: string }) => (
  <div class="empty">
    <Icon name={icon} />
    <h2>{title}</h2>
    {children}
  </div>
);

export const PageHead = ({ title, about, children }: Parent & { title: string; about?: ComponentChildren }) => (
  <div class="page-head">
    <div>
      <h1>{title}</h1>
      {about && <p class="muted">{about}</p>}
    </div>
    <div class="row">{children}</div>
  </div>
);

interface ChoiceProps<Value> {
  label: string;
  options: [Value, string][];
  value: Value;
  onChange(value: Value): void;
}

export const Segments = <Value extends string>({ label, options, value, onChange }: ChoiceProps<Value>) => (
  <fieldset class="segments" aria-label={label}>
    {options.map(([option, text]) => (
      <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
        {text}
      </button>
    ))}
  </fieldset>
);

/** Its content is made only while it is open. */
export function Fold(props: { summary: ComponentChildren; class?: string; children(): ComponentChildren }) {
  const isOpen = useSignal(false);
  return (
    <details class={`fold ${props.class ?? ""}`} onToggle={(event) => (isOpen.value = event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {isOpen.value && <div class="fold-body stack">{props.children()}</div>}
    </details>
  );
}

export const ProgressBar = ({ progress, total, message }: Progress) => (
  <div class="progress">
    {total ? <progress aria-label="Progress" value={progress} max={total} /> : <progress aria-label="Progress" />}
    <span class="muted">{message ?? (total ? `${progress} of ${total}` : progress)}</span>
  </div>
);

/** An address that someone else wrote. Only one of the web, or of mail, becomes a link. */
export function Link({ href, children }: Parent & { href: string }) {
  const url = URL.parse(href);
  if (!url || !/^(https?|mailto):$/.test(url.protocol)) return <>{children}</>;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

import type { ErrorData } from "waypost";

export function Problem({ error }: { error: unknown }) {
  if (!error) return null;
  const { message, hint } = error as Partial<ErrorData>;
  return (
    <p class="problem" role="alert">
      {message} {hint && <span class="quiet">{hint}</span>}
    </p>
  );
}

import type { ErrorData } from "waypost";
import { href } from "../state/route.ts";
import { place } from "../state/settings.ts";
import { Button, Problem } from "../ui/basics.tsx";
import { LogIn } from "./login.tsx";
import { opensDialog } from "./settings/index.tsx";

function Remedy({ error: { code, server } }: { error: Partial<ErrorData> }) {
  const isInPage = place.value === "page";
  if (code === "login_required" && server) return <LogIn server={server} isNeeded />;
  if (code === "model_error" && isInPage) return <Button onClick={opensDialog("model")}>Check the model</Button>;
  if (isInPage && ["invalid_config", "unauthorized", "unknown_graph"].includes(code ?? "")) {
    return <Button onClick={opensDialog("config")}>Edit config</Button>;
  }
  if (server === undefined) return null;
  return (
    <a class="button" href={href("servers")}>
      See the servers
    </a>
  );
}

/** A problem, with the button that mends it or leads to where that is done. */
export const ProblemWithRemedy = ({ error }: { error: unknown }) => (
  <Problem error={error}>{error ? <Remedy error={error} /> : null}</Problem>
);

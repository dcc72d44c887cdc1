import { useSignalEffect } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { current, isSignedOut, switchTo } from "./state/connection.ts";
import { forgetRoutes, go, href, lastRouteIn, route } from "./state/route.ts";
import { type Place, place, theme } from "./state/settings.ts";
import { Button, Segments } from "./ui/basics.tsx";
import { Boundary } from "./ui/boundary.tsx";
import { Icon } from "./ui/icon.tsx";
import { ActivityView } from "./views/activity.tsx";
import { Chat } from "./views/chat/index.tsx";
import { QuestionDialog } from "./views/elicitation.tsx";
import { Gate } from "./views/gate.tsx";
import { MemoryView } from "./views/memory.tsx";
import { Prompts } from "./views/prompts.tsx";
import { Resources } from "./views/resources.tsx";
import { Servers } from "./views/servers/index.tsx";
import { SettingsDialog } from "./views/settings/index.tsx";
import { Tools } from "./views/tools.tsx";

const VIEWS = [
  { name: "servers", title: "Servers", View: Servers },
  { name: "tools", title: "Tools", View: Tools },
  { name: "resources", title: "Resources", View: Resources },
  { name: "prompts", title: "Prompts", View: Prompts },
  { name: "chat", title: "Chat", View: Chat },
  { name: "memory", title: "Memory", View: MemoryView },
  { name: "activity", title: "Activity", View: ActivityView },
] as const;

function switchTheme(): void {
  const isDark = theme.value ? theme.value === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  theme.value = isDark ? "light" : "dark";
}

function switchPlace(to: Place): void {
  if (to === place.value) return;
  // A thread is in one place only.
  forgetRoutes();
  if (route.value[0] === "chat") go("chat", "");
  switchTo(to);
}

export function App() {
  const view = VIEWS.find(({ name }) => name === route.value[0]) ?? VIEWS[0];
  const { backend, error } = current.value;
  useEffect(() => {
    document.title = `${view.title} · Waypost`;
  }, [view]);
  useSignalEffect(() => {
    document.documentElement.style.colorScheme = theme.value ?? "";
  });
  return (
    <>
      <header>
        <button type="button" class="button skip" onClick={() => document.querySelector("main")?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href={href("servers")}>
          <Icon name="post" /> Waypost
        </a>
        <nav aria-label="Views">
          {VIEWS.map(({ name, title }) => (
            <a
              key={name}
              href={href(...(lastRouteIn(name) ?? (name === "chat" ? [name, ""] : [name])))}
              aria-current={name === view.name ? "page" : undefined}
            >
              <Icon name={name} /> <span>{title}</span>
            </a>
          ))}
        </nav>
        <div class="row">
          <span class="hint wide-only">Run on</span>
          <Segments
            label="Run on"
            options={[
              ["page", "This page"],
              ["worker", "Worker"],
            ]}
            value={place.value}
            onChange={switchPlace}
          />
          <Button kind="quiet" icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        </div>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work by keyboard. */}
      <main tabIndex={0}>
        <Boundary key={place.value} what="This" resetBy={route.value}>
          {backend.value && !isSignedOut(error.value) ? <view.View /> : <Gate title={view.title} />}
        </Boundary>
      </main>
      <SettingsDialog />
      <QuestionDialog />
    </>
  );
}

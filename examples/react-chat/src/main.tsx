import { StrictMode, useCallback, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import type { ThreadInfo, WaypostError } from "waypost";
import { toUiMessages } from "waypost/chat";
import { Chat } from "./chat.tsx";
import type { ShopMessage } from "./message.tsx";
import { Sidebar } from "./sidebar.tsx";
import { agent } from "./transport.ts";

/** The address names the chat, so a reload comes back to it. */
async function openChat() {
  if (!location.hash) history.replaceState(null, "", `#${crypto.randomUUID()}`);
  const id = location.hash.slice(1);
  const thread = await agent.getState({ thread: id }).catch((error: WaypostError) => {
    if (error.code === "unknown_thread") return undefined;
    throw error;
  });
  return { id, messages: toUiMessages<ShopMessage>(thread) };
}

const first = await openChat();

function App() {
  const [chat, setChat] = useState(first);
  const [threads, setThreads] = useState<ThreadInfo[]>([]);
  const refresh = useCallback(() => void agent.listThreads({ order: "recent", limit: 30 }).then(setThreads), []);

  useEffect(() => {
    const open = () => openChat().then(setChat);
    addEventListener("hashchange", open);
    return () => removeEventListener("hashchange", open);
  }, []);

  return (
    <>
      <Sidebar
        threads={threads}
        current={chat.id}
        onRename={(thread, title) => agent.setTitle(title, { thread }).then(refresh)}
      />
      <Chat key={chat.id} {...chat} onChange={refresh} />
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);

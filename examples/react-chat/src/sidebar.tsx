import type { ThreadInfo } from "waypost";

interface Props {
  threads: ThreadInfo[];
  current: string;
  onRename(thread: string, title: string): void;
}

export function Sidebar({ threads, current, onRename }: Props) {
  function rename({ thread, title }: ThreadInfo) {
    const given = prompt("Name this chat", title);
    if (given !== null) onRename(thread, given);
  }

  return (
    <nav aria-label="Chats">
      <h1>Trailhead Outfitters</h1>
      <button type="button" onClick={() => location.assign(`#${crypto.randomUUID()}`)}>
        New chat
      </button>
      <ul>
        {threads.map((info) => (
          <li key={info.thread}>
            <a href={`#${info.thread}`} aria-current={info.thread === current ? "page" : undefined}>
              {info.title ?? "Untitled"}
            </a>
            <button type="button" className="quiet" aria-label={`Rename ${info.title}`} onClick={() => rename(info)}>
              ✎
            </button>
          </li>
        ))}
      </ul>
    </nav>
  );
}

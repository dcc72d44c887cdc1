// A list to search, beside the item that is chosen from it.

import { type Signal, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { counted } from "../../js/common/text.ts";
import { clipped } from "../lib/words.ts";
import { current } from "../state/connection.ts";
import { href, route } from "../state/route.ts";
import { Button, Empty, Fold, PageHead, type Parent, Waiting } from "../ui/basics.tsx";
import { Icon } from "../ui/icon.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { ProblemWithRemedy } from "./remedy.tsx";

const SHOWN_AT_ONCE = 50;
const LONG_DESCRIPTION = 1200;

export interface Item {
  /** Unique on its server. */
  id: string;
  server: string;
  name: string;
  description?: string;
}

export type Filter = Signal<{ query: string; server: string }>;

interface CatalogProps<Listed> {
  noun: "tool" | "resource" | "prompt";
  items: Listed[] | undefined;
  /** Of the servers whose listing failed. */
  errors?: unknown[];
  filter: Filter;
  /** The ids that a search by meaning found, best first. */
  ranked?: string[];
  children(item: Listed): ComponentChildren;
}

function matching<Listed extends Item>(items: Listed[], { query, server }: Filter["value"], ranked: string[]) {
  const words = query.toLowerCase().split(/\s+/);
  const has = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  const own = items.filter((item) => !server || item.server === server);
  const byId = new Map(own.map((item) => [item.id, item]));
  return [
    ...new Set([
      ...own.filter(({ id, name }) => has(`${id} ${name}`)),
      ...ranked.flatMap((id) => byId.get(id) ?? []),
      ...own.filter(({ name, description = "" }) => has(`${name} ${description}`)),
    ]),
  ];
}

const absentServers = (only?: string) =>
  Object.entries(current.value.servers.value).filter(([name, { error }]) => error && (only ?? name) === name);

/** The servers that list nothing because they are down or need a login. */
const Absent = ({ only }: { only?: string }) => (
  <>
    {absentServers(only).map(([server, { state, error }]) => {
      const message = state === "login_required" ? `${server} needs a login.` : `${server} is down: ${error?.message}`;
      return <ProblemWithRemedy key={server} error={{ ...error, server, message }} />;
    })}
  </>
);

function moveByArrow(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const focusable = [...document.querySelectorAll<HTMLElement>(".list-pane input, .list-pane li a")];
  if (!step) return;
  event.preventDefault();
  focusable[focusable.indexOf(event.target as HTMLElement) + step]?.focus();
}

export function Catalog<Listed extends Item>({
  noun,
  items,
  errors = [],
  filter,
  ranked = [],
  children,
}: CatalogProps<Listed>) {
  const [view, most] = [`${noun}s` as const, useSignal(SHOWN_AT_ONCE)];
  const [, server, id] = route.value;
  const chosen = items?.find((item) => item.server === server && item.id === id);
  const isAbsent = server !== undefined && absentServers(server).length > 0;
  const found = matching(items ?? [], filter.value, ranked);
  const servers = [...new Set([...(items ?? []).map((item) => item.server), filter.value.server])].filter(Boolean);
  const change = (part: Partial<Filter["value"]>) => {
    filter.value = { ...filter.value, ...part };
    most.value = SHOWN_AT_ONCE;
  };
  const head = <PageHead title={view.replace(/^./, (letter) => letter.toUpperCase())} />;
  const problems = errors.map((error, index) => <ProblemWithRemedy key={index} error={error} />);
  if (!items?.length) {
    return (
      <div class="page">
        {head}
        {problems}
        <Absent only={server} />
        {!items && <Waiting>Asking the servers…</Waiting>}
        {items && errors.length === 0 && (
          <Empty icon={view} title={`No ${view}`}>
            <p>No server that is connected offers any.</p>
            <a class="button" href={href("servers")}>
              See the servers
            </a>
          </Empty>
        )}
      </div>
    );
  }
  return (
    <div class={`split ${chosen || (id && isAbsent) ? "has-choice" : ""}`}>
      <div class="list-pane">
        {head}
        {problems}
        <input
          type="search"
          aria-label={`Search ${view}`}
          placeholder={`Search ${counted(items.length, noun)}`}
          value={filter.value.query}
          onKeyDown={moveByArrow}
          onInput={(event) => change({ query: event.currentTarget.value })}
        />
        <div class="row spread">
          <span class="hint" role="status">
            {counted(found.length, noun)}
          </span>
          <select
            class="small"
            aria-label="Server"
            value={filter.value.server}
            onChange={(event) => change({ server: event.currentTarget.value })}
          >
            <option value="">All servers</option>
            {servers.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </div>
        <ul class="list" aria-label={view}>
          {found.slice(0, most.value).map((item) => (
            <li key={`${item.server}/${item.id}`}>
              <a href={href(view, item.server, item.id)} aria-current={item === chosen} onKeyDown={moveByArrow}>
                <span class="name mono">{item.name}</span>
                <span class="hint">{clipped(String(item.description ?? `on ${item.server}`), 160)}</span>
              </a>
            </li>
          ))}
          {found.length === 0 && <li class="muted">Nothing matches. Try other words.</li>}
          {found.length > most.value && (
            <li>
              <Button onClick={() => (most.value += SHOWN_AT_ONCE)}>Show more</Button>
            </li>
          )}
        </ul>
      </div>
      <div class="detail-pane" key={`${current.value.place}/${server}/${id}`}>
        {chosen ? (
          children(chosen)
        ) : isAbsent ? (
          <div class="detail stack">
            <Absent only={server} />
          </div>
        ) : (
          <Empty icon={view} title={id ? `That ${noun} is not listed` : `Choose a ${noun}`}>
            <p>Search, then use the arrow keys and Enter.</p>
          </Empty>
        )}
      </div>
    </div>
  );
}

/** A long one is folded, so that the form stays in sight. */
function Description({ text }: { text: string }) {
  if (text.length <= LONG_DESCRIPTION) return <Markdown text={text} />;
  return <Fold summary={clipped(text, 200)}>{() => <Markdown text={text} />}</Fold>;
}

export function Detail({ item, badges, children }: Parent & { item: Item; badges?: ComponentChildren }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    // On a phone the list is gone by now, and the focus with it.
    if (!document.activeElement?.matches("input, textarea, select")) heading.current?.focus();
  }, []);
  return (
    <section class="detail stack" aria-label={item.name}>
      <a class="back" href={href(route.value[0] ?? "")}>
        <Icon name="back" /> Back to the list
      </a>
      <div class="stack tight">
        <h2 class="mono" ref={heading} tabIndex={-1}>
          {item.name}
        </h2>
        <div class="row">
          <span class="muted">on {item.server}</span>
          {badges}
        </div>
      </div>
      {typeof item.description === "string" && <Description text={item.description} />}
      {children}
    </section>
  );
}

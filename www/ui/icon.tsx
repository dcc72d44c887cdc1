const PATHS = {
  post: "M12 3v18M9 21h6M12 5h6l2.5 2.5L18 10h-6M12 11.5H6L3.5 14 6 16.5h6",
  servers: "M4 4h16v7H4zM4 13h16v7H4zM7.5 7.5h.01M7.5 16.5h.01",
  tools: "M13 3 5 13.5h6L10.5 21 19 10h-6.5z",
  resources: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h4",
  prompts: "M4 5h16v14H4zM8 10l2.5 2L8 14M13 15h3",
  chat: "M4 5h16v11h-9l-4.5 4v-4H4z",
  memory: "M7 4h10v16l-5-3.5L7 20z",
  activity: "M3 12h4l3-7 4 14 3-7h4",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6 6 18",
  check: "m5 12.5 4.5 4.5L19 7.5",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  refresh: "M19.5 13a7.5 7.5 0 1 1-2-6.2L20 9M20 4v5h-5",
  remove: "M4 7h16M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  fork: "M7 3v18M17 9c0 5-10 2-10 8M17 4a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  up: "M12 19V5M6 11l6-6 6 6",
  back: "M19 12H5M11 6l-6 6 6 6",
  stop: "M6 6h12v12H6z",
  play: "M8 5v14l11-7z",
  key: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  warning: "M12 4 2.5 20h19zM12 10v4.5M12 17.3h.01",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 4v16M14 5v14M16 6v12M18 8v8",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

/** An http or https address as a person types it, which may be without its scheme. */
export function addressOf(typed: string): URL | undefined {
  const text = typed.trim();
  const scheme = /^(localhost|[\d.]+|\[::1\])([:/]|$)/.test(text) ? "http://" : "https://";
  const url = URL.parse(text.includes("://") ? text : scheme + text);
  // Chromium takes a host with spaces, and escapes them.
  return url && /^https?:$/.test(url.protocol) && !url.host.includes("%") ? url : undefined;
}

export const isLoopback = ({ hostname }: { hostname: string }) =>
  ["localhost", "127.0.0.1", "[::1]"].includes(hostname);

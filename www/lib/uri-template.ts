// RFC 6570, for values that are text.

const EXPRESSION = /\{([+#./;?&]?)([^}]*)\}/g;
const JOINERS: Record<string, string> = { ".": ".", "/": "/", ";": ";", "?": "&", "&": "&" };

const variablesIn = (list: string) =>
  list.split(",").map((each) => each.replace(/\*$/, "").split(":") as [string, string?]);

/** Those of a query, or of a path's tail, may be left out. */
export const variablesOf = (template: string) =>
  [...template.matchAll(EXPRESSION)].flatMap(([, operator = "", list = ""]) =>
    variablesIn(list).map(([name]) => ({ name, required: operator === "" || operator === "+" })),
  );

export const expand = (template: string, values: Record<string, string | undefined>) =>
  template.replace(EXPRESSION, (_, operator: string, list: string) => {
    const encode = /[+#]/.test(operator) ? encodeURI : encodeURIComponent;
    const parts = variablesIn(list).flatMap(([name, length]) => {
      const value = values[name]?.slice(0, Number(length ?? Infinity));
      return value === undefined ? [] : [(/[;?&]/.test(operator) ? `${name}=` : "") + encode(value)];
    });
    return parts.length > 0 ? operator.replace("+", "") + parts.join(JOINERS[operator] ?? ",") : "";
  });

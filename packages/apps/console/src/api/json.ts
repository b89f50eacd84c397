export type Reviver = (key: string, value: unknown, context?: { readonly source?: string }) => unknown;

const TEXT_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|-?Infinity|NaN/g;

/** As Salt's, the API's JSON may hold `Infinity` and `NaN`, which `JSON.parse` refuses. */
export function parseAnswer<Answer>(text: string, reviver?: Reviver): Answer {
  if (!/Infinity|NaN/.test(text)) return JSON.parse(text, reviver);
  // No minion can know it, and so pass its text off as a number.
  const mark = `${Math.random()} `;
  const marked = text.replace(TEXT_OR_NOT_FINITE, (token) => (token.startsWith('"') ? token : `"${mark}${token}"`));
  const revive: Reviver = reviver ?? ((_key, value) => value);
  const unmark: Reviver = (key, value, context) =>
    typeof value === 'string' && value.startsWith(mark)
      ? revive(key, Number(value.slice(mark.length)))
      : revive(key, value, context);
  return JSON.parse(marked, unmark);
}

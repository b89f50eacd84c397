import type { LooseRecord, Value } from '@saltern/values';

/** What makers leave in a field that they did not fill in, by the kind of field. The first kind that fits counts. */
const PLACEHOLDERS: readonly (readonly [field: RegExp, value: RegExp])[] = [
  [/uuid/, /^(?![0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$)/i],
  [/serial|part|version/, /^0+$|^0?1234567|sernum|part[_-]?number|specified|filled|applicable/i],
  [/asset|manufacturer/, /^not|manufacturer|to be filled|available|asset/i],
  [/^/, /to be filled|unknown|unspecified|no(t|ne)? (asset|provided|defined|available|present|specified)/i],
];

export const isPlaceholder = (field: string, value: string): boolean =>
  /^(none|$)/i.test(value) || Boolean(PLACEHOLDERS.find(([kind]) => kind.test(field))?.[1].test(value));

function typed(field: string, value: string): Value {
  if (/^(serial|part|asset|product)/.test(field)) return value;
  if (value.includes(',')) return value.split(',').map((item) => item.trim());
  return /^-?\d{1,15}$/.test(value) ? Number(value) : value;
}

export interface Selection {
  readonly clean: boolean;
  readonly fields?: readonly string[];
}

/** A field is a line with one tab before it, and its items are the lines with two. */
function fieldsIn(body: string, { clean, fields }: Selection): Map<string, Value> {
  const data = new Map<string, Value>();
  for (const [, label = '', first = '', more = ''] of body.matchAll(/^\t([^\t:\n]+):(.*)((?:\n\t\t.*)*)/gm)) {
    const field = label.trim().toLowerCase().replaceAll(' ', '_');
    if ((clean && field === 'header_and_data') || (fields?.length && !fields.includes(field))) continue;
    const kept = (texts: string[]): Value[] =>
      texts.flatMap((text) => (clean && isPlaceholder(field, text.trim()) ? [] : [typed(field, text.trim())]));
    const [value, items] = [kept([first]), kept(more.split('\n').slice(1))];
    if (items.length > 0) data.set(field, [...value, ...items]);
    else if (value.length > 0) data.set(field, value[0] ?? null);
  }
  return data;
}

/** Reads what `dmidecode` prints. */
export function parseRecords(output: string, selection: Selection): LooseRecord[] {
  const records = output.matchAll(/^Handle (0x\w+), DMI type (\d+).*\n(.*)((?:\n\t.*)*)/gm);
  return [...records].flatMap(([, handle, type, description = '', body = '']) => {
    const data = fieldsIn(body, selection);
    if (data.size === 0 && selection.clean) return [];
    return [{ handle, description: description.trim(), type: Number(type), ...(data.size > 0 && { data }) }];
  });
}

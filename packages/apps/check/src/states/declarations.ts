import { isMapping, type Mapping, str, type Value } from '@saltern/values';
import type { Line } from '../jinja/page.ts';
import { type Entry, isUnknown } from '../outline.ts';

export interface Argument {
  readonly name: string;
  readonly value: Value;
  lineAt(...path: Value[]): Line;
}

/** One state function under an ID. */
export interface Declared {
  readonly id: string;
  readonly module: string;
  /** Absent in an `extend` that only adds arguments. */
  readonly fun?: string;
  /** It is written as `file.managed`, not as `file` with `managed` in its list. */
  readonly isDotted: boolean;
  readonly args: readonly Argument[];
  readonly entry: Entry;
  line(): Line;
}

const STATE_NAME = /^[A-Za-z_]\w*(\.\w+)?$/;

function declaredAt(entry: Entry, path: Value[], key: string, body: Value): Declared {
  const items = Array.isArray(body) ? body : [];
  const [module = '', dotted] = key.split('.');
  const funIndex = items.findIndex((item) => typeof item === 'string');
  const args = items.flatMap((item, index) =>
    [...(isMapping(item) ? item : [])].map(([name, value]) => ({
      name: str(name),
      value,
      lineAt: (...below: Value[]) => entry.lineAt(...path, key, index, name, ...below),
    })),
  );
  const fun = dotted ?? (funIndex < 0 ? undefined : str(items[funIndex] ?? null));
  const line = (): Line => entry.lineAt(...path, key, ...(dotted || funIndex < 0 ? [] : [funIndex]));
  return { id: str(path[0] ?? entry.key), module, fun, isDotted: dotted !== undefined, args, entry, line };
}

/** The states under an ID, or nothing if this is not how states are written. `path` leads to the ID within `extend`. */
export function declarationsIn(entry: Entry, path: Value[] = []): Declared[] | undefined {
  const body = path.length === 0 ? entry.value : ((entry.value as Mapping).get(path[0] as Value) ?? null);
  const holdsArguments = (items: Value): boolean => items === null || Array.isArray(items) || isUnknown(items);
  const states: [Value, Value][] = typeof body === 'string' ? [[body, null]] : isMapping(body) ? [...body] : [];
  const named = states.filter(([key]) => !str(key).startsWith('_'));
  if (named.length === 0 || !named.every(([key, items]) => STATE_NAME.test(str(key)) && holdsArguments(items)))
    return undefined;
  return named.map(([key, items]) => declaredAt(entry, path, str(key), items));
}

export const argumentOf = ({ args }: Declared, name: string): Argument | undefined =>
  args.findLast((argument) => argument.name === name);

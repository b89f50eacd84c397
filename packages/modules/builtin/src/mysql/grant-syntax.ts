import { UserError } from '@saltern/values';
import { id } from './session.ts';

export const ALL = 'ALL PRIVILEGES';
export const GRANT_OPTION = 'GRANT OPTION';

export interface Privilege {
  /** Only capitals, digits, underscores and spaces. */
  readonly name: string;
  readonly column?: string;
}

/** What a grant is on. `undefined` stands for `*`. */
export interface Scope {
  readonly kind: string;
  readonly database?: string;
  readonly table?: string;
}

const QUOTED = '`(?:[^`]|``)*`';
const unquoted = (name: string): string => (/^`.*`$/s.test(name) ? name.slice(1, -1).replaceAll('``', '`') : name);

export function parsePrivileges(text: string): Privilege[] {
  const item = new RegExp(`([\\w\\s]+)(?:\\(((?:${QUOTED}|[^()\`])+)\\)\\s*)?(?:,|$)`, 'gy');
  const found = [...text.matchAll(item)];
  if (found.length === 0 || found.map(([whole]) => whole).join('') !== text)
    throw new UserError(`Invalid grant : '${text}'`);
  return found.flatMap(([, words = '', columns]): Privilege[] => {
    const name = words.trim().replace(/\s+/g, ' ').toUpperCase().replace(/^ALL$/, ALL);
    // These would end the list, and make the rest of it another statement's parts.
    if (name === '' || /\b(ON|TO|FROM)\b/.test(name)) throw new UserError(`Invalid grant : '${text}'`);
    const each = columns?.match(new RegExp(`${QUOTED}|[^,\\s\`]+`, 'g'));
    return each ? each.map((column) => ({ name, column: unquoted(column).toLowerCase() })) : [{ name }];
  });
}

export const privilegesSql = (privileges: readonly Privilege[]): string =>
  privileges.map(({ name, column }) => (column === undefined ? name : `${name} (${id(column)})`)).join(', ');

const PART = `${QUOTED}|[^.\`]+`;
const SCOPE = new RegExp(`^(?:(?:TABLE|(FUNCTION|PROCEDURE|PACKAGE(?: BODY)?)) )?(${PART})\\.(${PART})$`, 'is');

const notAScope = (text: string) => new UserError(`'${text}' must be DATABASE.TABLE, where either may be *`);
const unlessStar = (part: string, read: (name: string) => string) => (part === '*' ? undefined : read(part));

/** As SQL spells it. */
export function parseScope(text: string): Scope {
  const [, kind = '', database, table] = SCOPE.exec(text.trim()) ?? [];
  if (database === undefined || table === undefined) throw notAScope(text);
  return { kind: kind.toUpperCase(), database: unlessStar(database, unquoted), table: unlessStar(table, unquoted) };
}

/** Plain names. In a grant on a whole database, an underscore would stand for any character. */
export function escapedScope(text: string): Scope {
  const dot = text.lastIndexOf('.');
  if (dot < 1) throw notAScope(text);
  const table = unlessStar(text.slice(dot + 1), String);
  const database = unlessStar(text.slice(0, dot), (name) =>
    table === undefined ? name.replace(/\\?_/g, '\\_') : name,
  );
  return { kind: '', database, table };
}

export const scopeSql = ({ kind, database, table }: Scope): string =>
  `${kind} ${[database, table].map((part) => (part === undefined ? '*' : id(part))).join('.')}`.trim();

interface GrantLine {
  readonly privileges: Privilege[];
  readonly scope: Scope;
}

const NAME = `${QUOTED}|'(?:[^']|'')*'`;
const LINE = new RegExp(
  `^GRANT ((?:${QUOTED}|[^\`])+?) ON ((?:${QUOTED}|[^\`])+?) TO (?:${NAME})@(?:${NAME})(.*)$`,
  's',
);

/** A line of SHOW GRANTS. Those for roles and proxies give nothing. */
export function parseGrantLine(line: string): GrantLine | undefined {
  const [, privileges, scope = '', rest = ''] = LINE.exec(line) ?? [];
  if (privileges === undefined || privileges === 'PROXY') return undefined;
  const option = / WITH GRANT OPTION\b[^']*$/.test(rest) ? [{ name: GRANT_OPTION }] : [];
  return { privileges: [...parsePrivileges(privileges), ...option], scope: parseScope(scope) };
}

import { withoutId } from '@saltern/jobs';
import { isMapping, isTruthy, listOf, type Mapping, str, type Value } from '@saltern/values';
import { groupedBy, namesOf } from '../salt/state-results.ts';
import { highstate } from './highstate/index.ts';
import { nested, sortedEntries } from './nested.ts';
import { type Colour, linesOf, type Outputter, type Style } from './style.ts';

const DIFF_COLOURS: Readonly<Record<string, Colour>> = { '+': 'green', '-': 'red', '@': 'cyan' };

const indented = (lines: readonly string[]): string[] => lines.map((line) => `    ${line}`);

function changeLines(changes: Value, style: Style, isDiff = false): string[] {
  const { paint, show, showInline } = style;
  if (!isMapping(changes)) {
    const lines = [changes].flat().flatMap((item) => linesOf(show(item)));
    return lines.map((line) => {
      const colour = isDiff && DIFF_COLOURS[line[0] ?? ''];
      return colour ? paint(colour, line) : line;
    });
  }
  return sortedEntries(changes).flatMap(([key, item]) => {
    const lines = changeLines(item, style, key === 'diff');
    const isShort = lines.length <= 1 && !isMapping(item);
    return isShort ? [`${showInline(key)}: ${lines[0] ?? ''}`] : [`${showInline(key)}:`, ...indented(lines)];
  });
}

const labelOf = (state: Mapping, { showInline }: Style): string =>
  showInline(`${str(state.get('function') ?? '')} ${str(state.get('id') ?? '')}`);

function stateLines(state: Mapping, style: Style): string[] {
  const { paint, showInline } = style;
  const [id, name = null, changes = null, obstacle = ''] = ['id', 'name', 'changes', 'obstacle'].map((key) =>
    state.get(key),
  );
  return [
    paint('lightYellow', labelOf(state, style)),
    ...indented([
      ...(name === id ? [] : [`name: ${showInline(name)}`]),
      ...changeLines(isTruthy(changes) ? changes : (state.get('comment') ?? ''), style),
      ...(state.get('undoable') ? [] : [paint('lightRed', `Cannot be undone: ${showInline(obstacle)}`)]),
    ]),
  ];
}

function groupLines(group: Mapping, style: Style): string[] {
  const [states, unforeseen] = [
    listOf(group.get('states')).filter(isMapping),
    listOf(group.get('unforeseen')).filter(isMapping),
  ];
  const opaque = states.find((state) => state.get('opaque'));
  const notes = [
    opaque && `No preview sees all that ${labelOf(opaque, style)} does, so later states may find more to do.`,
    unforeseen[0] && `Only the run will tell for: ${unforeseen.map((state) => labelOf(state, style)).join(', ')}`,
  ];
  return [
    ...states.flatMap((state) => stateLines(state, style)),
    ...notes.flatMap((note) => (note ? style.paint('magenta', note) : [])),
  ];
}

/** The groups, of which those that differ only in a minion's own id are shown as one, and then the other minions. */
export function planBody(plan: Mapping, style: Style): string {
  const { paint, show } = style;
  const changing = listOf(plan.get('groups'))
    .filter(isMapping)
    .map((group) => ({ minions: listOf(group.get('minions')).map(str), text: groupLines(group, style).join('\n') }));
  const keyOf = ({ minions, text }: (typeof changing)[number]): string =>
    minions.length === 1 ? withoutId(text, minions[0] as string) : text;
  const merged = new Map<string, { minions: string[]; text: string }>();
  for (const group of changing) {
    const [key, known] = [keyOf(group), merged.get(keyOf(group))];
    merged.set(key, known ? { minions: known.minions.concat(group.minions), text: key } : group);
  }
  const unchanged = listOf(plan.get('unchanged')).map(str);
  const failed = Array.from((plan.get('failed') ?? []) as Mapping, ([minion, why]) => ({ minion: str(minion), why }));
  const sections: (readonly [string, readonly string[]])[] = [
    ...[...merged.values()]
      .sort((a, b) => b.minions.length - a.minions.length)
      .map(({ minions, text }) => [text, minions] as const),
    ...(unchanged.length > 0 ? [['no changes', unchanged] as const] : []),
    ...groupedBy(failed, ({ why }) => `${paint('lightRed', 'left out:')}\n${indented(linesOf(show(why))).join('\n')}`),
  ];
  return sections
    .map(([text, minions]) => [paint('cyan', `${show(namesOf(minions))}:`), ...indented(text.split('\n'))].join('\n'))
    .join('\n\n');
}

function appliedText(applied: Mapping, style: Style): string {
  const returns = applied.get('returns') ?? null;
  if (!isTruthy(returns)) return 'The plan changes nothing.';
  const notes = [
    ...listOf(applied.get('halted')).map((why) => `Halted, as ${str(why)}.`),
    ...listOf(applied.get('aftermath')),
  ];
  return [highstate(returns, style), '', ...notes.map(style.show), `jid: ${style.show(applied.get('jid') ?? '')}`].join(
    '\n',
  );
}

/** A plan, or what came of applying one. */
export const plan: Outputter = (value, style) => {
  if (isMapping(value) && value.has('returns')) return appliedText(value, style);
  if (!isMapping(value) || !value.has('groups') || !isMapping(value.get('failed'))) return nested(value, style);
  const [id, user] = ['id', 'user'].map((key) => style.showInline(value.get(key) ?? ''));
  const next =
    listOf(value.get('groups')).length > 0 ? `To apply it: salt-run plan.apply ${id}` : 'It changes nothing.';
  return `Plan ${id}, by ${user}\n\n${planBody(value, style)}\n\n${next}`;
};

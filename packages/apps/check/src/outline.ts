import { parseYaml, type YamlLocator, yamlLocator } from '@saltern/codecs';
import { isMapping, str, UserError, type Value } from '@saltern/values';
import type { Findings } from './findings.ts';
import { type Line, UNKNOWN } from './jinja/page.ts';

/** One top-level key of a sketch, with its value. */
export interface Entry {
  readonly key: Value;
  readonly value: Value;
  /** Whenever it is rendered, it is exactly this. */
  readonly isPlain: boolean;
  /** It may have more in it than is seen. */
  readonly hasGap: boolean;
  /** The line of what lies at this path below the key. */
  lineAt(...path: Value[]): Line;
}

export interface Outline {
  readonly entries: readonly Entry[];
  /** There may be entries that are not seen. */
  readonly isOpen: boolean;
  /** It is a list or a text, on every minion. */
  readonly isNoMapping?: boolean;
}

export const isUnknown = (value: Value | undefined): boolean => str(value ?? null).includes(UNKNOWN);

/** A value that is the same on every minion, as text. */
export const knownText = (value: Value | undefined): string | undefined =>
  typeof value === 'string' && !value.includes(UNKNOWN) ? value : undefined;

/** Unknown text that is indented this far adds arguments, and no state. */
const DEEPER_THAN_AN_ID = 4;

const hasContent = ({ text }: Line): boolean => /^\s*[^\s#]/.test(text);
const indentOf = ({ text }: Line): number => text.search(/\S/);

function isPlain(lines: readonly Line[]): boolean {
  const telling = lines.filter((line) => line.isGap || line.isMixed || hasContent(line));
  const condition = telling[0]?.conditions.at(-1)?.body;
  return telling.every(
    (line) => !line.isGap && !line.isMixed && !isUnknown(line.text) && line.conditions.at(-1)?.body === condition,
  );
}

/** Throws a `UserError` for what is no YAML. */
function entriesOf(lines: readonly Line[], duplicateKeys: 'refuse' | 'last'): Entry[] | undefined {
  const text = lines.map((line) => line.text).join('\n');
  const document = parseYaml(text, { duplicateKeys }) ?? new Map();
  if (!isMapping(document)) return undefined;
  let locate: YamlLocator | undefined;
  const facts = { isPlain: isPlain(lines), hasGap: lines.some(({ isGap }) => isGap) };
  return [...document].map(([key, value]) => ({
    key,
    value,
    ...facts,
    lineAt(...path) {
      locate ??= yamlLocator(text);
      return lines[(locate([key, ...path])?.line ?? 1) - 1] ?? (lines[0] as Line);
    },
  }));
}

function attempt(lines: readonly Line[]): Entry[] | undefined {
  try {
    return entriesOf(lines, 'last');
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

function blocksOf(lines: readonly Line[]): Line[][] {
  const blocks: Line[][] = [];
  let margin = Infinity;
  for (const line of lines) {
    const begins = hasContent(line) && indentOf(line) <= margin && !/^\s*[-\]}]/.test(line.text);
    if (begins) margin = indentOf(line);
    if (begins || blocks.length === 0) blocks.push([]);
    blocks.at(-1)?.push(line);
  }
  return blocks;
}

/** A block's first two levels: in a state, its ID and its functions. */
function skeletonOf(block: readonly Line[]): Line[] {
  const [head, second] = block.filter(hasContent);
  const isKept = (line: Line): boolean =>
    line === head ||
    (second !== undefined && indentOf(line) === indentOf(second) && /^\s*[\w.]+:?\s*$/.test(line.text));
  return block.map((line) => (isKept(line) ? line : { ...line, text: '', isGap: true }));
}

/** For text that is the same on every minion. */
function strictOutlineOf(lines: readonly Line[], findings: Findings): Outline {
  try {
    const entries = entriesOf(lines, 'refuse');
    return { entries: entries ?? [], isOpen: false, isNoMapping: entries === undefined };
  } catch (error) {
    const line = error instanceof UserError ? lines[(error.place?.line ?? 1) - 1] : undefined;
    findings.addError('syntax', error, line ?? lines.at(-1));
    return { entries: [], isOpen: true };
  }
}

/**
 * Reads a sketch as YAML. One that a template shapes is read a top-level key at a time, since keys may then repeat,
 * and a part that makes no sense without the minion's values must not hide the others.
 */
export function outlineOf(lines: readonly Line[], findings: Findings): Outline {
  if (isPlain(lines) && lines.every((line) => !hasContent(line) || line.conditions.length === 0)) {
    return strictOutlineOf(lines, findings);
  }
  const entries: Entry[] = [];
  const anchored: Line[] = [];
  let isOpen = lines.some(({ isGap, text }) => isGap && text.length < DEEPER_THAN_AN_ID);
  const blocks = blocksOf(lines);
  for (const [index, own] of blocks.entries()) {
    // Unknown text at the margin may begin with spaces, and so belong to the block before it.
    const next = blocks[index + 1]?.[0];
    const block = next?.text.trimStart().startsWith(UNKNOWN) ? [...own, { ...next, text: '#', isMixed: true }] : own;
    const whole = attempt(block) ?? (anchored.length > 0 ? attempt([...anchored, ...block])?.slice(-1) : undefined);
    if (whole && block.some(({ text }) => /\s&\w/.test(text))) anchored.push(...block);
    entries.push(...(whole ?? attempt(skeletonOf(block)) ?? []));
    if (whole) continue;
    isOpen = true;
    // Only a quote that spans blocks, or an alias, could make a plain block right after all.
    const isAlone = [blocks[index - 1], blocks[index + 1]].every((other) => other === undefined || attempt(other));
    if (
      isAlone &&
      isPlain(block) &&
      !block.some(({ text }) => text.includes('*')) &&
      !strictOutlineOf(block, findings).isNoMapping
    )
      continue;
    const message = "This part is not read in full: it is YAML only with a minion's own values, if at all";
    findings.add('undecided', { kind: 'syntax', place: block.find(hasContent) ?? block[0], message });
  }
  return { entries, isOpen };
}

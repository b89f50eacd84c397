import { unpack } from '@saltern/codecs';
import type { CompiledPillar, PillarRow } from '@saltern/overview';
import { loadOrigins } from '@saltern/pillar';
import { ownPillar, type PartsWithoutUpstream } from '@saltern/runtime';
import { importPillar } from '@saltern/template';
import { type Mapping, repr, str } from '@saltern/values';
import { clipped } from '../overview/leaves.ts';
import type { RenderQuery } from './tasks.ts';

const [MOST_ROWS, MOST_CHARACTERS, LONGEST_TEXT, LONGEST_PATH] = [10_000, 2_000_000, 10_000, 500];
const MOST_DIFFERING = 20;
const MASKED_ERROR = "A source failed. The master's log says which.";
/** A token is another each time that its value is sealed. */
const TOKEN = /sealed:v1:[\w-]+/g;

/** The real compile of a minion's pillar, followed so that each value can be shown with its sources. */
export async function explainedPillar(
  parts: PartsWithoutUpstream,
  { saltenv, pillarenv, kept, isMasked }: Extract<RenderQuery, { kind: 'explainedPillar' }>,
): Promise<CompiledPillar> {
  const { Origins } = await loadOrigins();
  const origins = new Origins();
  const pillar = await ownPillar(parts, { saltenv, pillarenv }, origins);
  const values = [...origins.of(importPillar(pillar))].filter(([path]) => path !== '_errors');

  const rows: PillarRow[] = [];
  let room = MOST_CHARACTERS;
  for (const [path, value, origin] of values.slice(0, MOST_ROWS)) {
    const text = isMasked ? undefined : clipped(repr(value), LONGEST_TEXT);
    const row = { path: clipped(path, LONGEST_PATH), text, ...origin };
    room -= JSON.stringify(row).length;
    if (room < 0) break;
    rows.push(row);
  }

  const errors = [pillar.get('_errors') ?? []].flat().map(str);
  const differing = kept && errors.length === 0 ? differences(pillar, unpack(kept) as Mapping) : [];
  return {
    rows,
    left_out: values.length - rows.length,
    errors: isMasked && errors.length > 0 ? [MASKED_ERROR] : errors,
    differing: differing.slice(0, MOST_DIFFERING).map((path) => clipped(path, LONGEST_PATH)),
  };
}

function differences(one: Mapping, other: Mapping): string[] {
  const [ours, theirs] = [textsOf(importPillar(one)), textsOf(importPillar(other))];
  return [...new Set([...ours.keys(), ...theirs.keys()])].filter((path) => ours.get(path) !== theirs.get(path));
}

function textsOf(data: Mapping, prefix = '', texts = new Map<string, string>()): Map<string, string> {
  for (const [key, value] of data) {
    if (value instanceof Map && value.size > 0) textsOf(value, `${prefix}${str(key)}:`, texts);
    else texts.set(prefix + str(key), repr(value).replace(TOKEN, ''));
  }
  return texts;
}

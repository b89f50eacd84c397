import { keyIn, lookup, type Mapping, mapping, str, type Value } from '@saltern/values';
import type { Origin, Origins } from '../origins.ts';
import { type Layer, startsAfresh } from './layers.ts';

/** What one file has at a key. */
interface Claim {
  readonly path: string;
  readonly value: Value;
  /** Whether it is still part of the merged value. */
  readonly counts: boolean;
}

const joins = (earlier: Value, later: Value): boolean =>
  earlier instanceof Map
    ? later instanceof Map
    : Array.isArray(earlier) && Array.isArray(later) && !startsAfresh(later);

/** Of the claims that still count, only the last goes on counting, with those before it that it joins. */
function settle(claims: readonly Claim[]): Claim[] {
  const live = claims.filter(({ counts }) => counts);
  let first = live.length - 1;
  while (first > 0 && joins((live[first - 1] as Claim).value, (live[first] as Claim).value)) first--;
  const winners = new Set(live.slice(first));
  return claims.map((claim) => ({ ...claim, counts: winners.has(claim) }));
}

/** The claims on each key of a final mapping. What a reference brought belongs to the file with that reference. */
function claimsByKey(final: Mapping, claims: readonly Claim[]): Map<Value, Claim[]> {
  const byKey = new Map<Value, Claim[]>(Array.from(final.keys(), (key) => [key, []]));
  for (const claim of claims) {
    if (claim.value instanceof Map) {
      for (const [key, value] of claim.value) byKey.get(keyIn(final, key))?.push({ ...claim, value });
    } else if (claim.counts) for (const list of byKey.values()) list.push(claim);
  }
  return byKey;
}

/** An entry for each final value at or under `wanted` that is not a mapping with keys, by its full path. */
export function explain(layers: readonly Layer[], pillars: Mapping, wanted?: string): Mapping {
  const entries: Mapping = new Map();
  const visit = (final: Mapping, claims: readonly Claim[], prefix: string): void => {
    for (const [key, rivals] of claimsByKey(final, claims)) {
      const path = prefix + str(key);
      const leadsToWanted = wanted?.startsWith(`${path}:`) ?? false;
      if (wanted && !leadsToWanted && !`${path}:`.startsWith(`${wanted}:`)) continue;
      const value = final.get(key) as Value;
      if (value instanceof Map && value.size > 0) visit(value, settle(rivals), `${path}:`);
      else if (!wanted || !leadsToWanted) entries.set(path, entryOf(value, settle(rivals)));
      else {
        const item = lookup(value, wanted.slice(path.length + 1));
        if (item !== undefined) entries.set(wanted, entryOf(item, settle(rivals)));
      }
    }
  };
  visit(pillars, claimsOf(layers), '');
  return entries;
}

/** Notes the files of each final value. */
export function noteOrigins(origins: Origins, layers: readonly Layer[], pillars: Mapping): void {
  const visit = (final: Mapping, claims: readonly Claim[]): void => {
    for (const [key, rivals] of claimsByKey(final, claims)) {
      const value = final.get(key);
      if (value instanceof Map && value.size > 0) visit(value, settle(rivals));
      else origins.note([final, key], originOf(settle(rivals)));
    }
  };
  visit(pillars, claimsOf(layers));
}

const claimsOf = (layers: readonly Layer[]): Claim[] =>
  layers.map(({ path, sections }) => ({ path, value: sections.pillars, counts: true }));

const entryOf = (value: Value, claims: readonly Claim[]): Mapping => mapping({ value, ...originOf(claims) });

function originOf(claims: readonly Claim[]): Origin {
  const live = claims.filter(({ counts }) => counts);
  const setters = new Set(live[0]?.value instanceof Map ? live.slice(-1) : live);
  const pathsWhere = (sets: boolean): string[] =>
    claims.filter((claim) => setters.has(claim) === sets).map(({ path }) => path);
  return { from: pathsWhere(true), overrides: pathsWhere(false) };
}

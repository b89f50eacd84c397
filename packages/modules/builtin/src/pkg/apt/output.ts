import { linesOf } from '@saltern/kit';

/** From `apt-cache policy`: the candidate of each package that has one. */
export function parseCandidates(output: string): Map<string, string> {
  const found = output.matchAll(/^(\S+):\n {2}Installed: .*\n {2}Candidate: (?!\(none\))(\S+)/gm);
  return new Map(Array.from(found, ([, name, version]) => [name as string, version as string]));
}

/** From `apt-cache madison`, without the source packages. */
export function parseOffers(output: string): Map<string, string[]> {
  const offers = new Map<string, string[]>();
  for (const line of linesOf(output)) {
    const [name = '', version, origin] = line.split('|').map((column) => column.trim());
    if (version === undefined || origin?.endsWith(' Sources')) continue;
    offers.set(name, [...new Set([...(offers.get(name) ?? []), version])]);
  }
  return offers;
}

/** From `apt-get --simulate`: what would be installed, at which version. */
export function parseInstalls(output: string): Map<string, string> {
  const found = output.matchAll(/^Inst (\S+) (?:\[\S+\] )?\((\S+)/gm);
  return new Map(Array.from(found, ([, name, version]) => [name as string, version as string]));
}

export const parseRemovals = (output: string): string[] =>
  Array.from(output.matchAll(/^(?:Remv|Purg) (\S+)/gm), ([, name]) => name as string);

/** From `apt-get update`: true for an index that was fetched, null for one that was current, false for the rest. */
export function parseRefresh(output: string): Map<string, boolean | null> {
  const found = output.matchAll(/^(Get|Hit|Ign|Err):\d+ (.+?)(?: \[[\d.,]+ \w*B\])?$/gm);
  return new Map(Array.from(found, ([, verb, index]) => [index as string, verb === 'Hit' ? null : verb === 'Get']));
}

/** apt-get ends with 0 although it could not reach these. */
export const parseUnreachable = (output: string): string[] =>
  Array.from(output.matchAll(/^Err:\d+ (.+)$/gm), ([, index]) => index as string);

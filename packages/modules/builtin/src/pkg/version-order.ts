import type { VersionOrder } from './manager.ts';

export const withoutEpoch = (version: string): string => version.replace(/^\d+:/, '');

function split(version: string) {
  const rest = withoutEpoch(version);
  const dash = rest.includes('-') ? rest.lastIndexOf('-') : rest.length;
  return { epoch: /^(\d+):/.exec(version)?.[1] ?? '', upstream: rest.slice(0, dash), release: rest.slice(dash + 1) };
}

const compareDigits = (left: string, right: string): number => Math.sign(Number(BigInt(left) - BigInt(right)));

/** Debian Policy 5.6.12: a tilde sorts before the end of the text, and letters before all other characters. */
function debianWeight(character: string | undefined): number {
  if (character === undefined) return 0;
  return character === '~' ? -1 : character.charCodeAt(0) + (/[A-Za-z]/.test(character) ? 0 : 256);
}

function compareDebianPart(left: string, right: string): number {
  const [ours, theirs] = [[...left.matchAll(/(\D*)(\d*)/g)], [...right.matchAll(/(\D*)(\d*)/g)]];
  for (let run = 0; run < Math.max(ours.length, theirs.length); run++) {
    const [, ourText = '', ourDigits = ''] = ours[run] ?? [];
    const [, theirText = '', theirDigits = ''] = theirs[run] ?? [];
    for (let at = 0; at < Math.max(ourText.length, theirText.length); at++) {
      const difference = debianWeight(ourText[at]) - debianWeight(theirText[at]);
      if (difference !== 0) return Math.sign(difference);
    }
    const difference = compareDigits(ourDigits, theirDigits);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** rpm-version(7): a tilde, then the end of the text, a caret, letters, and digits last. */
function rpmRank(segment: string | undefined): number {
  if (segment === undefined) return 1;
  if (segment === '~' || segment === '^') return segment === '~' ? 0 : 2;
  return /^\d/.test(segment) ? 4 : 3;
}

function compareRpmPart(left: string, right: string): number {
  const segments = (text: string): string[] => text.match(/\d+|[A-Za-z]+|[~^]/g) ?? [];
  const [ours, theirs] = [segments(left), segments(right)];
  for (let at = 0; at < Math.max(ours.length, theirs.length); at++) {
    const difference = rpmRank(ours[at]) - rpmRank(theirs[at]);
    if (difference !== 0) return Math.sign(difference);
    const [our = '', their = ''] = [ours[at], theirs[at]];
    const order = /^\d/.test(our) ? compareDigits(our, their) : Number(our > their) - Number(our < their);
    if (order !== 0) return order;
  }
  return 0;
}

function orderBy(comparePart: (left: string, right: string) => number): VersionOrder['compare'] {
  return (left, right) => {
    const [ours, theirs] = [split(left), split(right)];
    return (
      compareDigits(ours.epoch, theirs.epoch) ||
      comparePart(ours.upstream, theirs.upstream) ||
      comparePart(ours.release, theirs.release)
    );
  };
}

export const debianOrder: VersionOrder = { compare: orderBy(compareDebianPart), releaseIsOptional: false };
export const rpmOrder: VersionOrder = { compare: orderBy(compareRpmPart), releaseIsOptional: true };

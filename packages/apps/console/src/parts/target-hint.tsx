import type { JSX } from 'preact';

/** A word of a target that has a colon and names no matcher. */
const BARE_PAIR = /(?<=^|[\s(])[^\s@:()]+:(?=\S)/g;

/** `roles:web` is a valid target, but as a pattern of ids, which is seldom what was meant. */
export function TargetHint({ target, type }: { target: string; type: string }): JSX.Element | null {
  const byGrain = target.replace(BARE_PAIR, 'G@$&');
  if ((type !== 'compound' && type !== 'glob') || byGrain === target) return null;
  return (
    <p class="notice idle" role="note">
      A word with no prefix is matched against minions' ids. For a grain, write <code>{byGrain}</code>, and for pillar{' '}
      <code>{target.replace(BARE_PAIR, 'I@$&')}</code>
      {type === 'glob' && ', as a compound target'}.
    </p>
  );
}

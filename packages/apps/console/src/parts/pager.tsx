import type { ComponentChildren, JSX } from 'preact';
import { addressWith } from '../state/route.ts';

interface PagerProps {
  readonly label: string;
  /** Where this page starts, unless it is the first. */
  readonly before?: string;
  /** Where the next page starts, if there is one. */
  readonly older?: string | null;
  readonly children?: ComponentChildren;
}

export function Pager({ label, before, older, children }: PagerProps): JSX.Element | null {
  if (!before && !older) return null;
  return (
    <nav class="toolbar" aria-label={label}>
      {before && <a href={addressWith({ before: undefined })}>Newest</a>}
      {older && <a href={addressWith({ before: older })}>Older</a>}
      {children}
    </nav>
  );
}

import type { JSX } from 'preact';
import { addressWith, type Parameters } from '../state/route.ts';
import { numeral, type Tone } from './wording.ts';

export interface Choice {
  /** Absent for the one that needs no parameter. */
  readonly value?: string;
  readonly label: string;
  readonly count?: number;
  readonly tone?: Tone;
}

interface Props {
  readonly label: string;
  readonly parameter: string;
  readonly current: string | undefined;
  readonly choices: readonly Choice[];
  /** Parameters that lose their meaning with another choice. */
  readonly clears?: Parameters;
}

/** Views of one page, each a link of its own. */
export function Choices({ label, parameter, current, choices, clears }: Props): JSX.Element {
  return (
    <nav class="choices" aria-label={label}>
      {choices.map(({ value, label: name, count, tone }) => (
        <a key={name} href={addressWith({ ...clears, [parameter]: value })} aria-current={value === current}>
          <span class={tone && `status ${tone}`}>{name}</span>{' '}
          {count !== undefined && <span class="count">{numeral(count)}</span>}
        </a>
      ))}
    </nav>
  );
}

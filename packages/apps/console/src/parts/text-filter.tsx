import type { JSX } from 'preact';
import { amend, route } from '../state/route.ts';

const PARAMETER = 'find';

/** Whether any of some texts holds what the filter asks for. */
export function textFilterOf(query: URLSearchParams): (...texts: string[]) => boolean {
  const wanted = query.get(PARAMETER)?.trim().toLowerCase() ?? '';
  return (...texts) => texts.some((text) => text.toLowerCase().includes(wanted));
}

export function TextFilter({ label }: { label: string }): JSX.Element {
  return (
    <input
      class="text-filter"
      type="search"
      aria-label={label}
      placeholder={label}
      spellcheck={false}
      value={route.value.query.get(PARAMETER) ?? ''}
      onInput={(event) => amend({ [PARAMETER]: event.currentTarget.value })}
    />
  );
}

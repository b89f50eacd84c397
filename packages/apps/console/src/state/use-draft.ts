import { useLayoutEffect, useState } from 'preact/hooks';

export interface Draft {
  readonly value: string;
  onInput(event: { readonly currentTarget: { readonly value: string } }): void;
}

/** A form field's props: it holds what is typed, until the address gives it another value. */
export function useDraft(given: string): Draft {
  const [value, setValue] = useState(given);
  useLayoutEffect(() => setValue(given), [given]);
  return { value, onInput: (event) => setValue(event.currentTarget.value) };
}

import type { Word } from './nodes.ts';

/** What the word at the cursor stands for. */
export type Meaning =
  /** `module`: the word is a function's own name, in the list under that module. */
  | { readonly kind: 'state'; readonly module?: string }
  | {
      readonly kind: 'argument';
      readonly state: string;
      readonly given: readonly string[];
      readonly lacksDash: boolean;
    }
  | { readonly kind: 'value'; readonly state: string; readonly argument: string }
  /** Of a requisite or an extend. `mayNameModule`: `pkg: ` could still be written before it. */
  | { readonly kind: 'target'; readonly module?: string; readonly mayNameModule?: boolean }
  | { readonly kind: 'sls'; readonly role: 'states' | 'pillar'; readonly saltenv?: string }
  /** The path of a `salt://` address, or of a template. */
  | { readonly kind: 'source'; readonly saltenv?: string }
  | { readonly kind: 'template' }
  | { readonly kind: 'class' }
  | { readonly kind: 'function' }
  | { readonly kind: 'keyword'; readonly fun: string }
  | { readonly kind: 'filter' | 'test' }
  | { readonly kind: 'pillar'; readonly above: readonly string[] };

export type Subject = Meaning & {
  readonly word: Word;
  /** It is a key, and has its colon already. */
  readonly isKey?: boolean;
};

/** The word that has `typed` before the cursor, and goes on while `rest` matches. */
export function wordAround(text: string, cursor: number, typed: string, rest: RegExp): Word {
  const start = cursor - typed.length;
  const end = cursor + (rest.exec(text.slice(cursor, cursor + 1000))?.[0].length ?? 0);
  return { text: text.slice(start, end), start, end };
}

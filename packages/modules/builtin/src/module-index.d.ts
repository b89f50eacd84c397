// Made by scripts/build/module-index.mjs.
declare module 'virtual:built-in-modules' {
  /** What one file brings to a module: its kind, the names that it is known to have between blanks, and its loader. */
  export type Part = readonly ['functions' | 'states', string, () => Promise<import('@saltern/kit').Module>];

  /** For each flag that a daemon asks about, the functions that have it. */
  export const flagged: Readonly<Record<'inDaemon' | 'isUrgent', readonly string[]>>;

  const index: Readonly<Record<string, () => readonly Part[]>>;
  export default index;
}

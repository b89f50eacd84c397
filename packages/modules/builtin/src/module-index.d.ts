// Made by scripts/build/module-index.mjs.
declare module 'virtual:built-in-modules' {
  /** What one file brings to a module: its kind, the names that it is known to have between blanks, and its loader. */
  export type Part = readonly ['functions' | 'states', string, () => Promise<import('@saltern/kit').Module>];

  const index: Readonly<Record<string, () => readonly Part[]>>;
  export default index;
}

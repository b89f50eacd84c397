// A name is looked up in the tree's own code, then in ours, then in a borrowed Salt; for runners and outputters ours
// come first. The package that uses a kind holds our entries for it, and knows nothing of Python. Neither daemon ever
// loads a user's code, so each engine has a process, and so has `event_return`.

export * from './borrowed.ts';
export type * from './definitions.ts';
export * from './kinds.ts';
export * from './local-code.ts';
export * from './python-names.ts';
export * from './registry.ts';
export * from './salt-files.ts';
export * from './source.ts';
export * from './synced-code.ts';

export * from './borrowed.ts';
export type * from './definitions.ts';
export * from './kinds.ts';
export * from './local-code.ts';
export * from './python-names.ts';
export * from './registry.ts';
export * from './salt-files.ts';
export * from './source.ts';
export * from './synced-code.ts';

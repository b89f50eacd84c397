export type * from './definitions.ts';
export * from './kinds.ts';
export * from './registry.ts';
export * from './synced-code.ts';

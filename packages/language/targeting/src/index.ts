export * from './parse.ts';
export type * from './target.ts';
export * from './time-limit.ts';

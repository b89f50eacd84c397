export * from './parse.ts';
export type * from './target.ts';

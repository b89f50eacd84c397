export * from './ip.ts';
export * from './lookup.ts';
export * from './merge.ts';

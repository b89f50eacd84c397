export * from './line-arguments.ts';
export * from './other-root.ts';
export * from './system-file.ts';

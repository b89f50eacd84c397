export * from './digest.ts';
export * from './file-tree.ts';
export { foldersOf, unlessAbsent } from './root-folders.ts';
export * from './roots.ts';
export * from './sls.ts';
export * from './top/file.ts';
export * from './top/state-tops.ts';
export * from './url.ts';

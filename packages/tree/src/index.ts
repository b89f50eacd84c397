export * from './file-tree.ts';

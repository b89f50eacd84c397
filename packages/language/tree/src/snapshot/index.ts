export * from './archive.ts';
export * from './manifest.ts';
export * from './reading.ts';
export * from './snapshot-disk.ts';
export * from './take.ts';

export * from './atomic.ts';
export * from './lock.ts';
export * from './process-mark.ts';
export * from './stored.ts';

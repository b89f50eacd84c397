export * from './atomic.ts';
export * from './lock.ts';
export * from './process-mark.ts';
export * from './remove.ts';
export * from './stored.ts';
export * from './temporary.ts';

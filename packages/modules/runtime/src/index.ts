export * from './catalog/index.ts';
export { createContext } from './context.ts';
export * from './on-master.ts';
export { contextOver, ownRoots } from './own-roots.ts';
export type * from './parts.ts';
export * from './run-call.ts';
export * from './tops.ts';
export { collectUserGrains, hasUserGrains } from './user-grains.ts';

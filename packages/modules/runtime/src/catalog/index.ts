export { createBuiltInCatalog, createCatalog, hasUserModule, type MinionCatalog } from './catalog.ts';
export * from './module-api.ts';
export { hasRunOwnCode } from './own-code-mark.ts';
export { collectUserGrains, hasUserGrains } from './user-grains.ts';

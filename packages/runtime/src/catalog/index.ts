export { createBuiltInCatalog, createCatalog, hasUserModule } from './catalog.ts';
export * from './module-api.ts';
export { collectUserGrains, hasUserGrains } from './user-grains.ts';

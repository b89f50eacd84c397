export { createBuiltInCatalog, createCatalog, hasUserModule } from './catalog.ts';
export * from './module-api.ts';
export { collectUserGrains } from './user-grains.ts';

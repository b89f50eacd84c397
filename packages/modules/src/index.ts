export { builtInModules } from './catalog/index.ts';

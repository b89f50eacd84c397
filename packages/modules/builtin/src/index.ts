export { builtInModules } from './modules.ts';

export * from './environment.ts';
export { RenderError } from './render-error.ts';
